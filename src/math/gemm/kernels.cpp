#include "math/gemm/kernels.hpp"

#include <atomic>

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace sunfleck::math::gemm {
namespace {

std::atomic<bool> extensions_allowed{true};

#if defined(__x86_64__)
bool has_avx_vnni() {
    constexpr unsigned kAvxVnniBit = 1U << 4;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & kAvxVnniBit) != 0;
}

Extensions extensions_of(Isa isa) {
    static const Extensions avx2{.int8_dot = has_avx_vnni()};
    // Intel's cores issue the bfloat16 product at half the rate of the float one, or less.
    static const Extensions avx512{
        .int8_dot = __builtin_cpu_supports("avx512vnni") != 0,
        .bfloat16_dot = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd")};
    return isa == Isa::kAvx512 ? avx512 : avx2;
}
#else
Extensions extensions_of(Isa) {
    static const Extensions neon{.int8_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0};
    return neon;
}
#endif

// Sets those statics when the library loads, so that no fork can fall in the middle of it.
[[maybe_unused]] const auto extensions_are_set = (extensions_of(Isa::kBaseline), true);

}  // namespace

void allow_extensions(bool allowed) { extensions_allowed = allowed; }

const Kernels& fastest_kernels(Element element) {
    const Isa isa = active_isa();
    const bool extend = extensions_allowed.load(std::memory_order_relaxed);
    return SUNFLECK_FOR_ISA(isa, kernels)(element, extend ? extensions_of(isa) : Extensions{});
}

}  // namespace sunfleck::math::gemm
