#include "math/special.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sunfleck::math::special {
namespace {

using std::numbers::pi;

/// From here on, a few terms of the asymptotic series are enough.
constexpr double kFarOut = 24;

double bessel(int order, double x) {
    // A float32 overflows long before this.
    const double half = std::clamp(x, -200.0, 200.0) / 2;
    double term = order == 0 ? 1 : half;
    double sum = term;
    for (int k = 1; std::abs(term) > std::abs(sum) * 1e-12; ++k) {
        sum += term *= half * half / (k * (k + order));
    }
    return sum;
}

}  // namespace

double multiply_add(double x, double y, double z) {
    return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
}

double whole_power(double x, double exponent) {
    float result = 1;
    auto square = static_cast<float>(x);
    for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, square *= square) {
        result *= bits % 2 != 0 ? square : 1;
    }
    return result;
}

double round_to_decimals(double x, double decimals) {
    const double scale = std::pow(10, std::clamp(decimals, -50.0, 50.0));
    return std::nearbyint(x * scale) / scale;
}

double truncated_remainder(double x, double y) { return std::fmod(x, y); }

double floored_remainder(double x, double y) {
    const double rest = std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

double cube_root(double x) { return std::cbrt(x); }
double hyperbolic_sine(double x) { return std::sinh(x); }
double hyperbolic_cosine(double x) { return std::cosh(x); }
double area_sine(double x) { return std::asinh(x); }
double area_cosine(double x) { return std::acosh(x); }
double area_tangent(double x) { return std::atanh(x); }
double angle(double y, double x) { return std::atan2(y, x); }
double tanh_shrink(double x) { return std::abs(x) < 1e-4 ? x * x * x / 3 : x - std::tanh(x); }

double xielu(double x, double alpha_positive, double alpha_negative) {
    const double bend =
        x > 0 ? alpha_positive * x * x : alpha_negative * (std::expm1(std::min(x, -1e-6)) - x);
    return bend + x / 2;
}

double log_add_exp(double x, double y) {
    return std::max(x, y) + std::log1p(x == y ? 1 : std::exp(-std::abs(x - y)));
}

double log_add_exp2(double x, double y) {
    using std::numbers::ln2;
    return log_add_exp(x * ln2, y * ln2) / ln2;
}

double gelu_slope(double x) {
    return std::erfc(-x / std::numbers::sqrt2) / 2 + x * std::exp(-x * x / 2) / std::sqrt(2 * pi);
}

double inverse_error_function(double x) {
    if (!(std::abs(x) < 1)) {
        return std::atanh(x);  // Infinite or NaN at the same places.
    }
    // The function is concave, so Newton's steps from zero rise to the root and never pass it.
    double root = 0;
    for (double step = 1; step > root * 1e-9;) {
        root += step = (std::abs(x) - std::erf(root)) * std::exp(root * root) * std::sqrt(pi) / 2;
    }
    return std::copysign(root, x);
}

double bessel_0(double x) { return std::isnan(x) ? x : bessel(0, x); }
double bessel_1(double x) { return bessel(1, x); }

double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);  // std::lgamma writes a global.
}

double digamma(double x) {
    if (x < 0) {
        return digamma(1 - x) - pi / std::tan(pi * (x - std::floor(x)));
    }
    double sum = 0;
    while (x < kFarOut) {
        sum -= 1 / x++;
    }
    const double small = 1 / (x * x);
    return sum + std::log(x) - 1 / (2 * x) - small * (1.0 / 12 - small * (1.0 / 120 - small / 252));
}

double sum_of_inverse_powers(double x, double power) {
    if (!(x > 0)) {
        return NAN;
    }
    double sum = 0;
    while (x < 2 * kFarOut) {
        sum += std::pow(x++, -power);
    }
    const double bend = power / x * (1.0 / 12 - (power + 1) * (power + 2) / (720 * x * x));
    return sum + std::pow(x, 1 - power) * (1 / (power - 1) + (0.5 + bend) / x);
}

int32_t truncated_quotient(int32_t x, int32_t y) {
    return y == 0 ? 0 : static_cast<int32_t>(int64_t{x} / y);
}

int32_t truncated_remainder_of_integers(int32_t x, int32_t y) {
    return y == 0 ? 0 : static_cast<int32_t>(int64_t{x} % y);
}

int32_t floored_remainder_of_integers(int32_t x, int32_t y) {
    const int32_t rest = truncated_remainder_of_integers(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

int32_t floored_quotient(int32_t x, int32_t y) {
    return y == 0 ? 0
                  : static_cast<int32_t>((int64_t{x} - floored_remainder_of_integers(x, y)) / y);
}

int32_t remainder_without_sign(int32_t x, int32_t y) {
    return y == 0 ? 0 : static_cast<int32_t>(static_cast<uint32_t>(x) % static_cast<uint32_t>(y));
}

int32_t greatest_divisor(int32_t x, int32_t y) {
    return static_cast<int32_t>(std::gcd(int64_t{x}, int64_t{y}));
}

int32_t least_multiple(int32_t x, int32_t y) {
    return static_cast<int32_t>(std::lcm(int64_t{x}, int64_t{y}));
}

}  // namespace sunfleck::math::special
