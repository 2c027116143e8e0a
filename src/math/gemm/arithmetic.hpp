// The ways to multiply two vectors of packed words and add the products to a vector of sums.
//
// Instructions beyond the set being compiled are written as assembly, so that the compiler uses
// them nowhere else; kernels.cpp checks that the processor has them.
#pragma once

#include "math/gemm/vectors.hpp"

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

struct FloatFma : Arithmetic<Floats, 1> {
    SUNFLECK_INLINE static Floats add_product(Floats sums, Words a, Words b) {
#if defined(SUNFLECK_ISA_AVX512)
        return _mm512_fmadd_ps(Floats(a), Floats(b), sums);
#elif defined(SUNFLECK_ISA_AVX2)
        return _mm256_fmadd_ps(Floats(a), Floats(b), sums);
#elif defined(SUNFLECK_ISA_NEON)
        return vfmaq_f32(sums, Floats(a), Floats(b));
#else
        return sums + Floats(a) * Floats(b);
#endif
    }
};

/// int8 widened to int16. x86's older byte product saturates, and so cannot be exact.
struct Int16Dot : Arithmetic<Words, 2> {
    SUNFLECK_INLINE static Words add_product(Words sums, Words a, Words b) {
#if defined(SUNFLECK_ISA_AVX512)
        return pinned(sums + Words(_mm512_madd_epi16(__m512i(a), __m512i(b))));
#elif defined(SUNFLECK_ISA_AVX2)
        return pinned(sums + Words(_mm256_madd_epi16(__m256i(a), __m256i(b))));
#elif defined(SUNFLECK_ISA_NEON)
        return Words(vpadalq_s16(Ints(sums), vmulq_s16(int16x8_t(a), int16x8_t(b))));
#else
        // The product of two int8 fits an int16.
        using Shorts = std::int16_t __attribute__((vector_size(kVectorBytes)));
        const Words products = Words(Shorts(a) * Shorts(b));
        return sums + Words(Ints(products << 16) >> 16) + Words(Ints(products) >> 16);
#endif
    }

#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_AVX2)
    /// Keeps the compiler from forming all the products first, for which registers are lacking.
    SUNFLECK_INLINE static Words pinned(Words sums) {
        asm volatile("" : "+v"(sums));
        return sums;
    }
#endif
};

#if defined(SUNFLECK_ISA_AVX512) || defined(SUNFLECK_ISA_AVX2)
#define SUNFLECK_HAS_INT8_DOT
/// VNNI multiplies signed bytes by unsigned ones, so 128 is added to B.
struct Int8Dot : Arithmetic<Words, 4, 0x80808080> {
    SUNFLECK_INLINE static Words add_product(Words sums, Words a, Words b) {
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
struct Int8Dot : Arithmetic<Words, 4> {
    SUNFLECK_INLINE static Words add_product(Words sums, Words a, Words b) {
        asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
        return sums;
    }
};
#endif

#if defined(SUNFLECK_ISA_AVX512)
#define SUNFLECK_HAS_BFLOAT16_DOT
/// Rounds like two fused multiply-adds, but takes subnormal inputs and sums for zero.
struct Bfloat16Dot : Arithmetic<Floats, 2> {
    SUNFLECK_INLINE static Floats add_product(Floats sums, Words a, Words b) {
        asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
        return sums;
    }
};
#endif

/// What undoes `kOffsetOfB` for a packed row of A of that many words.
template <class Math>
SUNFLECK_INLINE inline typename Math::Sums correction(const Word* row, int words) {
    if constexpr (Math::kOffsetOfB != 0) {
        return broadcast(row[packed_row_words(words) - kLineWords]);
    } else {
        return typename Math::Sums{};
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
