// What the GEMM micro-kernels share, for the instruction set being compiled. Only for *.simd.cpp
// files.
#pragma once

#include <cstdint>
#include <cstring>

#include "math/lanes.hpp"
#include "sunfleck_math/gemm_kernels.hpp"

// Arrays of vectors stay in registers only if every call on them is inlined. An unoptimised build
// gains nothing from that and would compile much more code.
#if defined(__OPTIMIZE__)
#define SUNFLECK_INLINE __attribute__((always_inline))
#else
#define SUNFLECK_INLINE
#endif

namespace sunfleck::math::gemm::SUNFLECK_ISA {

using namespace detail::gemm;
using namespace math::SUNFLECK_ISA::lanes;

/// Signed here, because it meets strides that may be negative.
inline constexpr int kLanes = math::SUNFLECK_ISA::lanes::kLanes;

// A register block is kRegisterRows by kPanelVectors sums: 24 of 32 registers, or 12 of 16.
#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_NEON)
inline constexpr int kPanelVectors = 4;
#else
inline constexpr int kPanelVectors = 2;
#endif
inline constexpr int kPanelColumns = kLanes * kPanelVectors;

/// Fetches into the level-2 cache. The address need not be valid.
SUNFLECK_INLINE inline void prefetch(const void* base, std::uintptr_t bytes) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + bytes), 0, 2);
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
