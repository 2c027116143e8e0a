// The rarer functions of the vector unit, one value at a time. They are worked out in double, so
// that the float32 made of a result is right to its last place.
#pragma once

#include <cstdint>

namespace sunfleck::math::special {

double multiply_add(double x, double y, double z);
/// By that many float32 multiplications.
double whole_power(double x, double exponent);
double round_to_decimals(double x, double decimals);
double truncated_remainder(double x, double y);
double floored_remainder(double x, double y);

double cube_root(double x);
double hyperbolic_sine(double x);
double hyperbolic_cosine(double x);
double area_sine(double x);
double area_cosine(double x);
double area_tangent(double x);
double angle(double y, double x);
double tanh_shrink(double x);
double xielu(double x, double alpha_positive, double alpha_negative);
double log_add_exp(double x, double y);
double log_add_exp2(double x, double y);
double gelu_slope(double x);
double inverse_error_function(double x);
double bessel_0(double x);
double bessel_1(double x);
double log_gamma(double x);
double digamma(double x);
/// Of x, x + 1 and so on, for a positive x and a power above 1.
double sum_of_inverse_powers(double x, double power);

// Of integers. A divisor of zero gives zero, and a result that is too large wraps.
int32_t truncated_quotient(int32_t x, int32_t y);
int32_t floored_quotient(int32_t x, int32_t y);
int32_t truncated_remainder_of_integers(int32_t x, int32_t y);
int32_t floored_remainder_of_integers(int32_t x, int32_t y);
int32_t remainder_without_sign(int32_t x, int32_t y);
int32_t greatest_divisor(int32_t x, int32_t y);
int32_t least_multiple(int32_t x, int32_t y);

}  // namespace sunfleck::math::special
