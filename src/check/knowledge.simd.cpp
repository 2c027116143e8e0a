// The one long loop of joining two clocks. Plain x86-64 has no instruction for the greater of two
// words.
#include "check/knowledge.hpp"

namespace sunfleck::check::SUNFLECK_ISA {

// `result` may be `a`.
void take_greater(int32_t* result, const int32_t* a, const int32_t* b, size_t chunks) {
    constexpr unsigned kLength = Knowledge::kActorsPerChunk;
    for (size_t first = 0; first < chunks * kLength; first += kLength) {
        int32_t greater[kLength];
        for (size_t index = 0; index < kLength; ++index) {
            greater[index] =
                a[first + index] < b[first + index] ? b[first + index] : a[first + index];
        }
        __builtin_memcpy(result + first, greater, sizeof greater);
    }
}

}  // namespace sunfleck::check::SUNFLECK_ISA
