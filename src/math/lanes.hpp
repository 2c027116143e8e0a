// Vectors of the instruction set being compiled for. Only for *.simd.cpp files: the tile
// arithmetic and the GEMM micro-kernels are both written in these.
//
// These are the compilers' own vector types: they take the ordinary operators, a comparison gives
// all ones or zero in each lane, and they cost no time to compile. Intrinsics fill the gaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#define SUNFLECK_LANEWISE [[gnu::always_inline]] inline
/// An array of vectors stays in registers only if every loop over it is unrolled.
#define SUNFLECK_UNROLL _Pragma("GCC unroll 16")

namespace sunfleck::math::SUNFLECK_ISA::lanes {

#if defined(SUNFLECK_ISA_AVX512)
inline constexpr uint32_t kLanes = 16;
#elif defined(SUNFLECK_ISA_AVX2)
inline constexpr uint32_t kLanes = 8;
#else
inline constexpr uint32_t kLanes = 4;
#endif
inline constexpr int kVectorBytes = kLanes * 4;
/// Whether part of a vector loads and stores as fast as a whole one.
inline constexpr bool kHasMasks = kLanes == 16;

using F32 = float __attribute__((vector_size(kVectorBytes)));
using I32 = int32_t __attribute__((vector_size(kVectorBytes)));
using U32 = uint32_t __attribute__((vector_size(kVectorBytes)));
// Twice as many lanes, in a register of the same size.
using I16 = int16_t __attribute__((vector_size(kVectorBytes)));
using U16 = uint16_t __attribute__((vector_size(kVectorBytes)));
// As many lanes as U32, as they lie in memory.
using Shorts = uint16_t __attribute__((vector_size(kLanes * 2)));
using Bytes = uint8_t __attribute__((vector_size(kLanes)));

// The fields of a float32.
inline constexpr uint32_t kSign = 0x80000000U;
inline constexpr uint32_t kMagnitude = 0x7FFFFFFFU;
inline constexpr uint32_t kExponent = 0x7F800000U;
inline constexpr uint32_t kFraction = 0x007FFFFFU;
inline constexpr uint32_t kHiddenBit = 0x00800000U;
inline constexpr uint32_t kTopHalf = 0xFFFF0000U;
inline constexpr uint32_t kQuietNan = 0x7FC00000U;

template <class Vector = U32>
SUNFLECK_LANEWISE Vector load(const void* from) {
    Vector vector;
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
SUNFLECK_LANEWISE void store(void* to, Vector vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
}

/// The first `bytes` (1 to kVectorBytes) at `from`, then zeros. Touches nothing beyond them.
SUNFLECK_LANEWISE U32 load_first(const void* from, int bytes) {
#if defined(SUNFLECK_ISA_AVX512)
    return U32(_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, bytes), from));
#else
    U32 value{};
    __builtin_memcpy(&value, from, bytes);
    return value;
#endif
}

/// Stores the first `lanes` (1 to kLanes) of `value`.
SUNFLECK_LANEWISE void store_first(void* to, U32 value, int lanes) {
#if defined(SUNFLECK_ISA_AVX512)
    _mm512_mask_storeu_epi32(to, _bzhi_u32(~0U, lanes), __m512i(value));
#else
    __builtin_memcpy(to, &value, lanes * sizeof(uint32_t));
#endif
}

SUNFLECK_LANEWISE F32 splat(float value) { return value - F32{}; }
SUNFLECK_LANEWISE U32 splat(uint32_t value) { return value + U32{}; }
SUNFLECK_LANEWISE I32 splat(int32_t value) { return value + I32{}; }
SUNFLECK_LANEWISE U16 splat(uint16_t value) { return value + U16{}; }
SUNFLECK_LANEWISE I16 splat(int16_t value) { return value + I16{}; }

/// If either is a NaN, these give `b`.
template <class Vector>
SUNFLECK_LANEWISE Vector max(Vector a, Vector b) {
    return a > b ? a : b;
}
template <class Vector>
SUNFLECK_LANEWISE Vector min(Vector a, Vector b) {
    return a < b ? a : b;
}

SUNFLECK_LANEWISE F32 abs(F32 x) { return F32(U32(x) & kMagnitude); }
/// The most negative number stays as it is.
SUNFLECK_LANEWISE I32 abs(I32 x) { return x < 0 ? I32(-U32(x)) : x; }
SUNFLECK_LANEWISE I32 is_nan(F32 x) { return I32(abs(x)) > int32_t{kExponent}; }
SUNFLECK_LANEWISE I32 exponent_field(U32 bits) { return I32(bits >> 23 & 0xFFU); }
SUNFLECK_LANEWISE F32 to_float(I32 x) { return __builtin_convertvector(x, F32); }
/// Rounds toward zero. The value must fit.
SUNFLECK_LANEWISE I32 to_int(F32 x) { return __builtin_convertvector(x, I32); }

/// a * b + c. Fused, except on baseline x86-64, which cannot.
SUNFLECK_LANEWISE F32 multiply_add(F32 a, F32 b, F32 c) {
#if defined(SUNFLECK_ISA_AVX512)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(SUNFLECK_ISA_AVX2)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__x86_64__)
    return a * b + c;
#else
    return F32(vfmaq_f32(float32x4_t(c), float32x4_t(a), float32x4_t(b)));
#endif
}

/// Has a sum computed here. g++ would load all of a loop's operands first, and run out of
/// registers.
template <class Vector>
SUNFLECK_LANEWISE Vector pinned(Vector sums) {
#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_AVX2)
    asm volatile("" : "+v"(sums));
#endif
    return sums;
}

// The AVX-512 intrinsics are spelt with a full mask: g++ 12 warns about its own plain forms.

SUNFLECK_LANEWISE F32 square_root(F32 x) {
#if defined(SUNFLECK_ISA_AVX512)
    return _mm512_maskz_sqrt_ps(0xFFFF, x);
#elif defined(SUNFLECK_ISA_AVX2)
    return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
    return _mm_sqrt_ps(x);
#else
    return F32(vsqrtq_f32(float32x4_t(x)));
#endif
}

/// Loads 16-bit values, one to a lane.
SUNFLECK_LANEWISE U32 load_shorts(const void* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return U32(_mm512_maskz_cvtepu16_epi32(0xFFFF, load<__m256i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return U32(_mm256_cvtepu16_epi32(load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_NEON)
    return U32(vmovl_u16(load<uint16x4_t>(from)));
#elif defined(__x86_64__)
    return U32(_mm_unpacklo_epi16(_mm_cvtsi64_si128(load<int64_t>(from)), __m128i{}));
#else
    return __builtin_convertvector(load<Shorts>(from), U32);
#endif
}

SUNFLECK_LANEWISE U32 load_bytes(const void* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return U32(_mm512_maskz_cvtepu8_epi32(0xFFFF, load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return U32(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<int64_t>(from))));
#elif defined(SUNFLECK_ISA_NEON)
    return U32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load<uint32_t>(from))))));
#elif defined(__x86_64__)
    const __m128i shorts = _mm_unpacklo_epi8(_mm_cvtsi32_si128(load<int32_t>(from)), __m128i{});
    return U32(_mm_unpacklo_epi16(shorts, __m128i{}));
#else
    return __builtin_convertvector(load<Bytes>(from), U32);
#endif
}

/// Loads twice kLanes int8 values, as int16.
SUNFLECK_LANEWISE I16 load_signed_bytes(const void* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return I16(_mm512_cvtepi8_epi16(load<__m256i>(from)));
#elif defined(SUNFLECK_ISA_AVX2)
    return I16(_mm256_cvtepi8_epi16(load<__m128i>(from)));
#elif defined(SUNFLECK_ISA_NEON)
    return I16(vmovl_s8(load<int8x8_t>(from)));
#else
    using SignedBytes = int8_t __attribute__((vector_size(kVectorBytes / 2)));
    return __builtin_convertvector(load<SignedBytes>(from), I16);
#endif
}

/// Loads IEEE half-precision numbers. The card's own float16 differs: see cells.hpp.
SUNFLECK_LANEWISE F32 load_halves(const void* from) {
#if defined(SUNFLECK_ISA_AVX512)
    return _mm512_maskz_cvtph_ps(0xFFFF, load<__m256i>(from));
#elif defined(SUNFLECK_ISA_AVX2)
    return _mm256_cvtph_ps(load<__m128i>(from));
#elif defined(SUNFLECK_ISA_NEON)
    return F32(vcvt_f32_f16(vreinterpret_f16_u16(load<uint16x4_t>(from))));
#else
    constexpr uint32_t kRebias = (127 - 15) << 23;
    const U32 bits = load_shorts(from);
    const U32 magnitude = bits & 0x7FFFU;
    const U32 is_special = U32(I32(magnitude) >= 0x7C00);
    const U32 is_subnormal = U32(I32(magnitude) < 0x0400);
    const U32 normal = (magnitude << 13) + kRebias + (is_special & kRebias);
    const U32 subnormal = U32(to_float(I32(magnitude)) * 0x1p-24F);
    return F32((bits & 0x8000U) << 16 | (is_subnormal & subnormal) | (~is_subnormal & normal));
#endif
}

/// Stores the low 16 bits of each lane.
SUNFLECK_LANEWISE void store_shorts(void* to, U32 values) {
#if defined(SUNFLECK_ISA_AVX512)
    store(to, _mm512_maskz_cvtepi32_epi16(0xFFFF, __m512i(values)));
#else
    store(to, __builtin_convertvector(values, Shorts));
#endif
}

SUNFLECK_LANEWISE void store_bytes(void* to, U32 values) {
#if defined(SUNFLECK_ISA_AVX512)
    store(to, _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(values)));
#else
    store(to, __builtin_convertvector(values, Bytes));
#endif
}

/// 0, 1, 2 and so on.
SUNFLECK_LANEWISE U32 lane_numbers() {
    constexpr uint32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load<U32>(kNumbers);
}

/// Each lane takes the value of the lane whose number differs from its own by `kBit`.
template <uint32_t kBit, class Vector>
SUNFLECK_LANEWISE Vector swap_lanes(Vector x) {
    constexpr uint32_t k = kBit % kLanes;
#if defined(SUNFLECK_ISA_AVX512)
    return __builtin_shufflevector(x, x, k, 1 ^ k, 2 ^ k, 3 ^ k, 4 ^ k, 5 ^ k, 6 ^ k, 7 ^ k, 8 ^ k,
                                   9 ^ k, 10 ^ k, 11 ^ k, 12 ^ k, 13 ^ k, 14 ^ k, 15 ^ k);
#elif defined(SUNFLECK_ISA_AVX2)
    return __builtin_shufflevector(x, x, k, 1 ^ k, 2 ^ k, 3 ^ k, 4 ^ k, 5 ^ k, 6 ^ k, 7 ^ k);
#else
    return __builtin_shufflevector(x, x, k, 1 ^ k, 2 ^ k, 3 ^ k);
#endif
}

/// The largest 32-bit lane, in every lane.
template <class Vector>
SUNFLECK_LANEWISE Vector largest_lane(Vector x) {
    x = max(x, swap_lanes<1>(x));
    x = max(x, swap_lanes<2>(x));
    x = max(x, swap_lanes<4>(x));
    return max(x, swap_lanes<8>(x));
}

/// The sum of the 32-bit lanes, added in pairs that are ever closer together.
template <class Vector, uint32_t kDistance = kLanes / 2>
SUNFLECK_LANEWISE auto sum_of_lanes(Vector x) {
    if constexpr (kDistance == 0) {
        return x[0];
    } else {
        return sum_of_lanes<Vector, kDistance / 2>(x + swap_lanes<kDistance>(x));
    }
}

/// The lanes of `a` and `b` in turn, from lane `kFirst` of each.
template <int kFirst, int... kLane>
SUNFLECK_LANEWISE U32 interleave(U32 a, U32 b, std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kLanes)...);
}

/// Transposes a square of vectors, in log2(kLanes) perfect shuffles.
SUNFLECK_LANEWISE void transpose_square(U32 (&square)[kLanes]) {
    constexpr size_t kHalf = kLanes / 2;
    constexpr std::make_integer_sequence<int, kLanes> kEveryLane;
    SUNFLECK_UNROLL
    for (int round = 0; round < __builtin_ctz(kLanes); ++round) {
        U32 shuffled[kLanes];
        SUNFLECK_UNROLL
        for (size_t i = 0; i < kHalf; ++i) {
            shuffled[2 * i] = interleave<0>(square[i], square[i + kHalf], kEveryLane);
            shuffled[2 * i + 1] = interleave<kHalf>(square[i], square[i + kHalf], kEveryLane);
        }
        SUNFLECK_UNROLL
        for (size_t i = 0; i < kLanes; ++i) {
            square[i] = shuffled[i];
        }
    }
}

/// Whether any bit is set, as it is if a comparison holds in any lane.
template <class Vector>
SUNFLECK_LANEWISE bool any(Vector bits) {
#if defined(SUNFLECK_ISA_AVX512)
    return _mm512_test_epi32_mask(__m512i(bits), __m512i(bits)) != 0;
#elif defined(SUNFLECK_ISA_AVX2)
    return _mm256_testz_si256(__m256i(bits), __m256i(bits)) == 0;
#else
    return largest_lane(U32(bits))[0] != 0;
#endif
}

/// Rounds toward minus infinity. The value must fit.
SUNFLECK_LANEWISE I32 floor_to_int(F32 x) {
#if defined(SUNFLECK_ISA_AVX512) && defined(__OPTIMIZE__)
    return I32(
        _mm512_maskz_cvt_roundps_epi32(0xFFFF, x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
#elif defined(SUNFLECK_ISA_AVX2)
    return to_int(_mm256_floor_ps(x));
#else
    const I32 truncated = to_int(x);
    return truncated + (to_float(truncated) > x);
#endif
}

/// `x`, which must not be negative, with the sign of `from`.
SUNFLECK_LANEWISE F32 with_sign(F32 x, U32 from) { return F32(U32(x) | (from & kSign)); }

/// Rounds float32 bits to the nearest bfloat16, ties to even, and leaves it in the top half.
SUNFLECK_LANEWISE U32 nearest_bf16(U32 bits) {
    const U32 rounded = (bits + 0x7FFFU + (bits >> 16 & 1U)) & kTopHalf;
    return is_nan(F32(bits)) ? splat(kQuietNan) : rounded;
}

}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
