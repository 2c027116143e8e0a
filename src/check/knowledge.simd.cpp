// The one long loop of joining two clocks. Plain x86-64 has no instruction for the greater of two
// words.
#include "check/knowledge.hpp"

namespace sunfleck::check::SUNFLECK_ISA {

void raise_all_to(int32_t* __restrict steps, const int32_t* __restrict others) {
    for (size_t index = 0; index < Knowledge::kMostActors; ++index) {
        steps[index] = steps[index] < others[index] ? others[index] : steps[index];
    }
}

}  // namespace sunfleck::check::SUNFLECK_ISA
