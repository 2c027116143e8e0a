// The baselines of bench_map.py and bench_movement.py: the same work with no model around it.
#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

namespace {

template <class Work>
void share_out(size_t count, unsigned threads, Work work) {
    std::vector<std::jthread> others;
    for (unsigned thread = 1; thread < threads; ++thread) {
        others.emplace_back(work, count * thread / threads, count * (thread + 1) / threads);
    }
    work(0, count / threads);
}

float widened(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

}  // namespace

extern "C" void add_bfloat16(const uint16_t* a, const uint16_t* b, uint16_t* sum, size_t count,
                             unsigned threads) {
    share_out(count, threads, [=](size_t first, size_t end) {
        for (size_t index = first; index < end; ++index) {
            const auto bits = __builtin_bit_cast(uint32_t, widened(a[index]) + widened(b[index]));
            sum[index] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
        }
    });
}

extern "C" void copy_bytes(const char* from, char* to, size_t count, unsigned repetitions,
                           unsigned threads) {
    share_out(count, threads, [=](size_t first, size_t end) {
        for (unsigned repetition = 0; repetition < repetitions; ++repetition) {
            std::memcpy(to + first, from + first, end - first);
            asm volatile("" ::: "memory");
        }
    });
}
