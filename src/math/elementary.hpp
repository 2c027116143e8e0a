// Elementary functions on vectors, to a few units in the last place of a float32. They use no fused
// operation, so every instruction set gives the same bits. Only for *.simd.cpp files.
#pragma once

#include "math/lanes.hpp"

namespace sunfleck::math::SUNFLECK_ISA::lanes {

inline constexpr float kInfinity = __builtin_inff();
inline constexpr float kLn2 = 0.693147181F;
inline constexpr float kHalfPi = 1.57079633F;
/// Adding this rounds a float to an integer, and leaves that integer in the sum's low bits.
inline constexpr float kIntegerAnchor = 0x1.8p23F;

/// Coefficients come lowest power first.
template <size_t kCount>
SUNFLECK_LANEWISE F32 polynomial(F32 x, const float (&coefficients)[kCount]) {
    F32 sum = splat(coefficients[kCount - 1]);
    SUNFLECK_UNROLL
    for (size_t power = kCount - 1; power > 0; --power) {
        sum = sum * x + coefficients[power - 1];
    }
    return sum;
}

SUNFLECK_LANEWISE F32 truncated(F32 x) {
    const I32 small = abs(x) < 0x1p23F;
    return small ? with_sign(to_float(to_int(small ? abs(x) : F32{})), U32(x)) : x;
}

/// e^x - 1, for x within ln(2) / 2 of zero.
SUNFLECK_LANEWISE F32 small_expm1(F32 x) {
    return x +
           x * x * polynomial(x, {1 / 2.F, 1 / 6.F, 1 / 24.F, 1 / 120.F, 1 / 720.F, 1 / 5040.F});
}

/// 2^n * e^rest, where `anchored` is n + kIntegerAnchor and n is from -128 to 129.
SUNFLECK_LANEWISE F32 scaled_exp(F32 anchored, F32 rest) {
    // In two steps, since 2^128 is no float.
    const U32 first = U32(anchored) >> 1;
    const U32 second = U32(anchored) - first;
    const F32 value = (1 + small_expm1(rest)) * F32((first + 127) << 23);
    return value * (anchored < kIntegerAnchor - 126 ? F32{} : F32((second + 127) << 23));
}

inline F32 exponential(F32 x) {
    x = min(splat(89.F), max(splat(-88.5F), x));
    const F32 anchored = x * (1 / kLn2) + kIntegerAnchor;
    const F32 n = anchored - kIntegerAnchor;
    // ln(2) in two parts, the first short enough for its product to be exact.
    return scaled_exp(anchored, x - n * 0x1.62e4p-1F - n * 1.42860682e-6F);
}

inline F32 power_of_two(F32 x) {
    x = min(splat(129.F), max(splat(-128.F), x));
    const F32 anchored = x + kIntegerAnchor;
    return scaled_exp(anchored, (x - (anchored - kIntegerAnchor)) * kLn2);
}

inline F32 exponential_less_one(F32 x) {
    return abs(x) < kLn2 / 2 ? small_expm1(x) : exponential(x) - 1;
}

inline F32 logarithm(F32 x) {
    // x = 2^n * m, with m between the roots of one half and of two.
    const I32 n = I32(U32(x) - 0x3F3504F3U) >> 23;
    const F32 m = F32(U32(x) - (U32(n) << 23));
    const F32 s = (m - 1) / (m + 1);
    const F32 value =
        to_float(n) * kLn2 + s * polynomial(s * s, {2, 2 / 3.F, 2 / 5.F, 2 / 7.F, 2 / 9.F});
    const F32 special = x == 0 ? splat(-kInfinity) : x < 0 ? F32(splat(kQuietNan)) : x;
    return ((x > 0) & (x < kInfinity)) ? value : special;
}

inline F32 logarithm_of_one_plus(F32 x) {
    // The quotient undoes the rounding of 1 + x.
    const F32 sum = 1 + x;
    return ((sum == 1) | (x == kInfinity)) ? x : logarithm(sum) * (x / (sum - 1));
}

inline F32 power(F32 base, F32 exponent) {
    const F32 magnitude = exponential(exponent * logarithm(abs(base)));
    const I32 whole = truncated(exponent) == exponent;
    const I32 odd = whole & (truncated(exponent / 2) != exponent / 2);
    const F32 value =
        ((base < 0) & ~whole) ? F32(splat(kQuietNan)) : with_sign(magnitude, U32(base) & U32(odd));
    return ((exponent == 0) | (base == 1)) ? splat(1.F) : value;
}

inline F32 sigmoid(F32 x) { return 1 / (1 + exponential(-x)); }

inline F32 hyperbolic_tangent(F32 x) {
    const F32 grown = exponential_less_one(2 * min(splat(10.F), abs(x)));
    return with_sign(grown / (grown + 2), U32(x));
}

inline F32 error_complement(F32 x) {
    // With t = 2 / (2 + |x|), ln(erfc(|x|) / t) + x^2 is smooth in t. This is a least-squares fit.
    const F32 t = 2 / (2 + abs(x));
    const F32 tail =
        t *
        exponential(polynomial(t - 0.5F, {-0.671794062F, 1.34528539F, 0.189366301F, -0.37505748F,
                                          -0.157664417F, 0.279241924F, 0.108985541F, -0.262097055F,
                                          -0.0322887241F, 0.148789396F}) -
                    x * x);
    return x < 0 ? 2 - tail : tail;
}

inline F32 error_function(F32 x) {
    const F32 series =
        x * 1.12837917F *
        polynomial(x * x, {1, -1 / 3.F, 1 / 10.F, -1 / 42.F, 1 / 216.F, -1 / 1320.F});
    return abs(x) < 0.5F ? series : with_sign(1 - error_complement(abs(x)), U32(x));
}

/// sin(x + quarter_turns * pi / 2), where quarter_turns is 0 or 1.
inline F32 sine(F32 x, uint32_t quarter_turns) {
    const F32 anchored = x * (1 / kHalfPi) + kIntegerAnchor;
    const F32 n = anchored - kIntegerAnchor;
    const F32 r = x - n * 0x1.92p0F - n * 0x1.fb4p-12F - n * 0x1.444p-24F - n * 0x1.68c234p-39F;
    const F32 r2 = r * r;
    const U32 quadrant = U32(anchored) + quarter_turns;
    F32 value = (quadrant & 1U) != 0
                    ? polynomial(r2, {1, -1 / 2.F, 1 / 24.F, -1 / 720.F, 1 / 40320.F})
                    : r * polynomial(r2, {1, -1 / 6.F, 1 / 120.F, -1 / 5040.F, 1 / 362880.F});
    value = F32(U32(value) ^ (quadrant >> 1 << 31));
    // Beyond this the products above are no longer exact.
    constexpr float kReach = 8192;
    if (any(abs(x) > kReach)) {
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (__builtin_fabsf(x[lane]) > kReach) {
                value[lane] =
                    quarter_turns == 0 ? __builtin_sinf(x[lane]) : __builtin_cosf(x[lane]);
            }
        }
    }
    return value;
}

inline F32 arc_tangent(F32 x) {
    // Turn the angle back by a quarter or an eighth of a circle, until it is under pi / 8.
    const F32 slope = abs(x);
    const I32 steep = slope > 2.41421356F;
    const I32 middling = slope > 0.41421356F;
    const F32 turned = steep ? splat(kHalfPi) : middling ? splat(kHalfPi / 2) : F32{};
    const F32 r = steep ? -1 / slope : middling ? (slope - 1) / (slope + 1) : slope;
    const F32 angle = r * polynomial(r * r, {1, -1 / 3.F, 1 / 5.F, -1 / 7.F, 1 / 9.F, -1 / 11.F,
                                             1 / 13.F, -1 / 15.F});
    return with_sign(turned + angle, U32(x));
}

}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
