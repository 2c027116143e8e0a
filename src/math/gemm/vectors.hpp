// The vector operations that the GEMM kernels are written in, for the instruction set being
// compiled. Only for *.simd.cpp files.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "sunfleck/detail/gemm_kernels.hpp"

#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_AVX2)
#include <immintrin.h>
#elif defined(SUNFLECK_ISA_NEON)
#include <arm_neon.h>
#endif

// Arrays of vectors stay in registers only if every loop over them is unrolled and every call
// inlined. An unoptimised build gains nothing from that and would compile much more code.
#define SUNFLECK_UNROLL _Pragma("GCC unroll 16")
#if defined(__OPTIMIZE__)
#define SUNFLECK_INLINE __attribute__((always_inline))
#else
#define SUNFLECK_INLINE
#endif

namespace sunfleck::math::gemm::SUNFLECK_ISA {

using namespace detail::gemm;

// A register block is kRegisterRows by kPanelVectors sums: 24 of 32 registers, or 12 of 16.
#if defined(SUNFLECK_ISA_AVX512)
inline constexpr int kLanes = 16;
inline constexpr int kPanelVectors = 4;
#elif defined(SUNFLECK_ISA_AVX2)
inline constexpr int kLanes = 8;
inline constexpr int kPanelVectors = 2;
#elif defined(SUNFLECK_ISA_NEON)
inline constexpr int kLanes = 4;
inline constexpr int kPanelVectors = 4;
#else
inline constexpr int kLanes = 4;
inline constexpr int kPanelVectors = 2;
#endif
inline constexpr int kVectorBytes = kLanes * sizeof(Word);
inline constexpr int kPanelColumns = kLanes * kPanelVectors;
/// Whether part of a vector loads and stores as fast as a whole one.
inline constexpr bool kHasMasks = kLanes == 16;

using Words = std::uint32_t __attribute__((vector_size(kVectorBytes)));
using Ints = std::int32_t __attribute__((vector_size(kVectorBytes)));
using Floats = float __attribute__((vector_size(kVectorBytes)));

SUNFLECK_INLINE inline int smaller(int a, int b) { return a < b ? a : b; }

template <class Vector = Words>
SUNFLECK_INLINE inline Vector load(const void* from) {
    Vector value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class Vector>
SUNFLECK_INLINE inline void store(void* to, Vector value) {
    std::memcpy(to, &value, sizeof value);
}

/// Fetches into the level-2 cache. The address need not be valid.
SUNFLECK_INLINE inline void prefetch(const void* base, std::uintptr_t bytes) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + bytes), 0, 2);
}

SUNFLECK_INLINE inline Words broadcast(Word word) { return Words{} + word; }

/// The first `bytes` (1 to kVectorBytes) at `from`, then zeros. Touches nothing beyond them.
SUNFLECK_INLINE inline Words load_first(const void* from, int bytes) {
#if defined(SUNFLECK_ISA_AVX512)
    return Words(_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, bytes), from));
#else
    Words value{};
    std::memcpy(&value, from, bytes);
    return value;
#endif
}

/// Stores the first `lanes` (1 to kLanes) of `value`.
SUNFLECK_INLINE inline void store_first(void* to, Words value, int lanes) {
#if defined(SUNFLECK_ISA_AVX512)
    _mm512_mask_storeu_epi32(to, _bzhi_u32(~0U, lanes), __m512i(value));
#else
    std::memcpy(to, &value, lanes * sizeof(Word));
#endif
}

/// A vector's worth of narrow unsigned integers, one to a word.
template <class Narrow>
SUNFLECK_INLINE inline Words load_widened(const Narrow* from) {
    [[maybe_unused]] constexpr bool kBytes = sizeof(Narrow) == 1;
#if defined(SUNFLECK_ISA_AVX512)
    // The masked forms avoid a false warning from g++ 12 and compile to the plain instructions.
    return Words(kBytes ? _mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(from))
                        : _mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return Words(kBytes ? _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<std::int64_t>(from)))
                        : _mm256_cvtepu16_epi32(load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_NEON)
    return Words(vmovl_u16(kBytes ? vget_low_u16(vmovl_u8(vcreate_u8(load<std::uint32_t>(from))))
                                  : load<uint16x4_t>(from)));
#else
    return Words{from[0], from[1], from[2], from[3]};
#endif
}

/// A vector's worth of int8, two to a word as int16.
SUNFLECK_INLINE inline Words load_int16_pairs(const std::uint8_t* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return Words(_mm512_cvtepi8_epi16(load<__m256i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return Words(_mm256_cvtepi8_epi16(load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_NEON)
    return Words(vmovl_s8(load<int8x8_t>(from)));
#else
    using Bytes = std::int8_t __attribute__((vector_size(kVectorBytes / 2)));
    using Shorts = std::int16_t __attribute__((vector_size(kVectorBytes)));
    return Words(__builtin_convertvector(load<Bytes>(from), Shorts));
#endif
}

/// A vector's worth of IEEE half-precision numbers, as floats.
SUNFLECK_INLINE inline Words load_halves(const std::uint16_t* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return Words(_mm512_maskz_cvtph_ps(0xffff, load<__m256i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return Words(_mm256_cvtph_ps(load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_NEON)
    return Words(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))));
#else
    constexpr Word kExponentShift = (127 - 15) << 23;
    const Words bits = load_widened(from);
    const Words magnitude = bits & 0x7fff;
    const Words is_special = Words(Ints(magnitude) >= 0x7c00);
    const Words is_subnormal = Words(Ints(magnitude) < 0x0400);
    const Words normal = (magnitude << 13) + kExponentShift + (is_special & kExponentShift);
    const Words subnormal = Words(__builtin_convertvector(Ints(magnitude), Floats) * 0x1p-24F);
    return (bits & 0x8000) << 16 | (is_subnormal & subnormal) | (~is_subnormal & normal);
#endif
}

template <int kFirst, int... kLane>
SUNFLECK_INLINE inline Words interleave(Words a, Words b, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kLanes)...);
}

/// Transposes a square of words: log2(kLanes) perfect shuffles.
SUNFLECK_INLINE inline void transpose(Words (&square)[kLanes]) {
    constexpr int kHalf = kLanes / 2;
    constexpr std::make_integer_sequence<int, kLanes> kEveryLane;
    SUNFLECK_UNROLL
    for (int round = 0; round < __builtin_ctz(kLanes); ++round) {
        Words shuffled[kLanes];
        SUNFLECK_UNROLL
        for (int i = 0; i < kHalf; ++i) {
            shuffled[2 * i] = interleave<0>(square[i], square[i + kHalf], kEveryLane);
            shuffled[2 * i + 1] = interleave<kHalf>(square[i], square[i + kHalf], kEveryLane);
        }
        SUNFLECK_UNROLL
        for (int i = 0; i < kLanes; ++i) {
            square[i] = shuffled[i];
        }
    }
}

template <int kDistance, class Vector, int... kLane>
SUNFLECK_INLINE inline Vector fold(Vector value, std::integer_sequence<int, kLane...> lanes) {
    if constexpr (kDistance == 0) {
        return value;
    } else {
        const Vector partner = __builtin_shufflevector(value, value, (kLane ^ kDistance)...);
        return fold<kDistance / 2>(value + partner, lanes);
    }
}

template <class Vector>
SUNFLECK_INLINE inline auto sum_of_lanes(Vector value) {
    return fold<kLanes / 2>(value, std::make_integer_sequence<int, kLanes>{})[0];
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
