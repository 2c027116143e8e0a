#include <gtest/gtest.h>

#include <limits>

#include "gemm/matrices.hpp"
#include "math/gemm/gemm.hpp"

namespace gemm_test {
namespace {

void expect_small_product(Matrix& a, Matrix& b) {
    SCOPED_TRACE(describe(a, b));
    const std::vector<double> once = reference_product(a, b);
    std::vector<double> twice = once;
    for (double& value : twice) {
        value *= 2;
    }
    on_every_processor([&] {
        Result c(a.element, a.rows, b.columns);
        for (const bool accumulate : {false, true}) {
            sunfleck::math::gemm::multiply(a.element, a.operand(), b.operand(),
                                           {c.data(), c.stride}, {a.rows, b.columns, a.columns},
                                           accumulate);
            EXPECT_TRUE(c.equals(accumulate ? twice : once));
        }
    });
}

TEST(MicroKernels, EveryRegisterBlockMatchesThePlainLoop) {
    Random random(1);
    for (const Element element : kElements) {
        for (int m = 1; m <= 6; ++m) {
            for (const int n : {3, 8, 11, 16, 29, 48, 64}) {
                const int k = random.between(0, 9);
                Matrix a(element, m, k, random);
                Matrix b(element, k, n, random);
                expect_small_product(a, b);
            }
        }
    }
}

TEST(MicroKernels, RaggedAndStridedOperandsMatchThePlainLoop) {
    Random random(2);
    for (int trial = 0; trial < 40; ++trial) {
        const Element element = kElements[trial % 4];
        const int k = random.between(1, 150);
        Matrix a(element, random.between(1, 14), k, random);
        Matrix b(element, k, random.between(1, 80), random);
        expect_small_product(a, b);
    }
}

TEST(MicroKernels, EveryHalfIsConvertedExactly) {
    constexpr int kCount = 1 << 16;
    std::vector<std::uint16_t> halves(kCount);
    std::vector<double> expected(kCount);
    for (int bits = 0; bits < kCount; ++bits) {
        const int exponent = bits >> 10 & 31;
        const int fraction = bits & 1023;
        const double special = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
        const double magnitude = exponent == 31  ? special
                                 : exponent == 0 ? std::ldexp(fraction, -24)
                                                 : std::ldexp(1024 + fraction, exponent - 25);
        halves[bits] = bits;
        expected[bits] = bits >> 15 != 0 ? -magnitude : magnitude;
    }
    const std::uint16_t one = encode(Element::kHalf, 1);
    on_every_processor([&] {
        Result c(Element::kHalf, 1, kCount);
        sunfleck::math::gemm::multiply(Element::kHalf, {&one, 1, 1}, {halves.data(), kCount, 1},
                                       {c.data(), c.stride}, {1, kCount, 1}, false);
        EXPECT_TRUE(c.equals(expected));
    });
}

}  // namespace
}  // namespace gemm_test
