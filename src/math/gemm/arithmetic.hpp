// The ways to multiply two vectors of packed words and add the products to a vector of sums.
//
// Instructions beyond the set being compiled are written as assembly, so that the compiler uses
// them nowhere else; kernels.cpp checks that the processor has them.
#pragma once

#include "math/gemm/common.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

template <class Sums_, int kGroup_, Word kOffsetOfB_ = 0>
struct Arithmetic {
    /// Integer sums are unsigned so that they wrap: only the final sum has to fit.
    using Sums = Sums_;
    /// Elements in a word.
    static constexpr int kGroup = kGroup_;
    /// Bits that packing flips in each word of B. Each packed row of A then ends with a correction.
    static constexpr Word kOffsetOfB = kOffsetOfB_;
};

struct FloatFma : Arithmetic<F32, 1> {
    SUNFLECK_INLINE static F32 add_product(F32 sums, U32 a, U32 b) {
#if defined(SUNFLECK_ISA_BASELINE)
        return sums + F32(a) * F32(b);  // Never fused, so the same on every host.
#else
        return multiply_add(F32(a), F32(b), sums);
#endif
    }
};

/// int8 widened to int16. x86's older byte product saturates, and so cannot be exact.
struct Int16Dot : Arithmetic<U32, 2> {
    SUNFLECK_INLINE static U32 add_product(U32 sums, U32 a, U32 b) {
#if defined(SUNFLECK_ISA_AVX512)
        return pinned(sums + U32(_mm512_madd_epi16(__m512i(a), __m512i(b))));
#elif defined(SUNFLECK_ISA_AVX2)
        return pinned(sums + U32(_mm256_madd_epi16(__m256i(a), __m256i(b))));
#elif defined(SUNFLECK_ISA_NEON)
        return U32(vpadalq_s16(I32(sums), vmulq_s16(int16x8_t(a), int16x8_t(b))));
#else
        // The product of two int8 fits an int16.
        const U32 products = U32(I16(a) * I16(b));
        return sums + U32(I32(products << 16) >> 16) + U32(I32(products) >> 16);
#endif
    }
};

#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_AVX2)
#define SUNFLECK_HAS_INT8_DOT
/// VNNI multiplies signed bytes by unsigned ones, so 128 is added to B.
struct Int8Dot : Arithmetic<U32, 4, 0x80808080> {
    SUNFLECK_INLINE static U32 add_product(U32 sums, U32 a, U32 b) {
#if defined(SUNFLECK_ISA_AVX512)
        asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(b), "v"(a));
#else
        asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(b), "x"(a));
#endif
        return sums;
    }
};
#elif defined(SUNFLECK_ISA_NEON)
#define SUNFLECK_HAS_INT8_DOT
struct Int8Dot : Arithmetic<U32, 4> {
    SUNFLECK_INLINE static U32 add_product(U32 sums, U32 a, U32 b) {
        asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
        return sums;
    }
};
#endif

#if defined(SUNFLECK_ISA_AVX512)
#define SUNFLECK_HAS_BFLOAT16_DOT
/// Rounds like two fused multiply-adds, but takes subnormal inputs and sums for zero.
struct Bfloat16Dot : Arithmetic<F32, 2> {
    SUNFLECK_INLINE static F32 add_product(F32 sums, U32 a, U32 b) {
        asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
        return sums;
    }
};
#endif

/// What undoes `kOffsetOfB` for a packed row of A of that many words.
template <class Math>
SUNFLECK_INLINE inline typename Math::Sums correction(const Word* row, int words) {
    if constexpr (Math::kOffsetOfB != 0) {
        return splat(row[packed_row_words(words) - kLineWords]);
    } else {
        return typename Math::Sums{};
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
