// Every function of the vector unit. Shared by kernels and the host; private to Sunfleck.
//
// To add a call, add its row here and its signature to its header (see vector_call.h).
// A row has:
//
//   id          Kernels see only this.
//   arithmetic  Of the vectors x, y, z and w, which are the call's tiles and then its parameters,
//               in the terms of src/math/vector_unit.simd.cpp. Integers may be `is_signed`,
//               and Dst `is_wide`.
//   store       How a float result gets into a 16-bit Dst: kRound, to nearest even; kRoundAway,
//               with ties away from zero; kTruncate; or kBits, which truncates and leaves denormals
//               and NaNs as they are, on the way in too.
//   error       The most relative error of ours, where the card's approximation is not published.
//   cycles      For a whole tile; and then those of the card's approximate version.
//   source      Of the cycles, in the words of src/blackhole/compute/costs.hpp.
#pragma once

#include <stdint.h>

// clang-format off
#define SUNFLECK_VECTOR_FUNCTIONS(ROW)                                                             \
    ROW(kFill, x, kBits, 0, 124, 124, "Estimated: a copy in TM 49926")                             \
    ROW(kWhere, (U32(x) & kMagnitude) != 0 ? y : z, kBits, 0, 221, 221, "Estimated")               \
    ROW(kWhereInt, U32(x) != 0 ? y : z, kBits, 0, 221, 221, "Estimated")                           \
    ROW(kAddInt, F32(U32(x) + U32(y)), kBits, 0, 170, 170, "Estimated: as add")                    \
    ROW(kMulInt, F32(U32(x) * U32(y)), kBits, 0, 476, 476, "Estimated")                            \
    ROW(kTypecast, typecast(x, y), kRound, 0, 476, 476, "Estimated")                               \
    ROW(kAdd, x + y, kTruncate, 0, 170, 170, "Fitted to KM, with kInit")                           \
    ROW(kSub, x - y, kTruncate, 0, 170, 170, "Estimated: as add")                                  \
    ROW(kRsub, y - x, kTruncate, 0, 170, 170, "Estimated: as add")                                 \
    ROW(kMul, is_wide ? x * y : ((x == 0) | (y == 0)) ? F32{} : x * y,                             \
        kRound, 0, 170, 170, "Estimated: as add")                                                  \
    ROW(kScale, x * y, kTruncate, 0, 146, 146, "Estimated: as abs")                                \
    ROW(kDiv, x / y, kRound, 1e-6, 1475, 1475, "TM 48925 (WH)")                                    \
    ROW(kSquare, x * x, kRound, 0, 146, 146, "Estimated: as abs")                                  \
    ROW(kNegative, -x, kTruncate, 0, 146, 146, "Estimated: as abs")                                \
    ROW(kAbs, abs(x), kTruncate, 0, 146, 146, "TM 49926")                                          \
    ROW(kSign, one_if(x > 0) - one_if(x < 0), kTruncate, 0, 221, 221, "Estimated")                 \
    ROW(kMax, max(y, x), kTruncate, 0, 170, 170, "Estimated: as add")                              \
    ROW(kMin, min(y, x), kTruncate, 0, 170, 170, "Estimated: as add")                              \
    ROW(kReluMax, max(F32{}, min(y, x)), kTruncate, 0, 221, 221, "Estimated")                      \
    ROW(kLeakyRelu, x < 0 ? x * y : x, kTruncate, 0, 221, 221, "Estimated")                        \
    ROW(kTrunc, truncated(x), kTruncate, 0, 476, 476, "Estimated")                                 \
    ROW(kFloor, truncated(x) - one_if(truncated(x) > x),                                           \
        kTruncate, 0, 476, 476, "TM 49926, 54317, 57292")                                          \
    ROW(kCeil, truncated(x) < x ? truncated(x) + 1 : truncated(x),                                 \
        kTruncate, 0, 476, 476, "Estimated")                                                       \
    ROW(kEq, one_if(x == y), kTruncate, 0, 221, 221, "Estimated")                                  \
    ROW(kNe, one_if(x != y), kTruncate, 0, 221, 221, "Estimated")                                  \
    ROW(kLt, one_if(x < y), kTruncate, 0, 221, 221, "Estimated")                                   \
    ROW(kLe, one_if(x <= y), kTruncate, 0, 221, 221, "Estimated")                                  \
    ROW(kGt, one_if(x > y), kTruncate, 0, 221, 221, "Estimated")                                   \
    ROW(kGe, one_if(x >= y), kTruncate, 0, 221, 221, "Estimated")                                  \
    ROW(kRecip, 1 / x, kRound, 1e-6, 476, 221, "Estimated")                                        \
    ROW(kSqrt, square_root(x), kRound, 1e-6, 764, 476, "Estimated")                                \
    ROW(kRsqrt, 1 / square_root(x), kRound, 1e-6, 764, 476, "Estimated")                           \
    ROW(kExp, exponential(x * y * z), kRound, 1e-6, 863, 94, "Estimated; approximate: TM 57292")   \
    ROW(kExp2, power_of_two(x), kRound, 1e-6, 863, 863, "TM 48925 (WH)")                           \
    ROW(kExpm1, exponential_less_one(x), kRound, 1e-6, 966, 966, "Estimated")                      \
    ROW(kLog, logarithm(x), kRound, 1e-6, 863, 863, "Estimated")                                   \
    ROW(kLog1p, logarithm_of_one_plus(x), kRound, 1e-6, 966, 966, "Estimated")                     \
    ROW(kPower, power(x, y), kRound, 3e-5, 1726, 1726, "Estimated")                                \
    ROW(kTanh, hyperbolic_tangent(x), kRound, 1e-6, 764, 160, "TM 49926, 54317, 57292")            \
    ROW(kSigmoid, sigmoid(x), kRound, 1e-6, 1247, 221, "TM 49926, 54317, 57292")                   \
    ROW(kSilu, x * sigmoid(x), kRound, 1e-6, 1387, 1387, "TM 48925 (WH)")                          \
    ROW(kGelu, x / 2 * error_complement(x * -0.707106781F),                                        \
        kRound, 3e-5, 2847, 221, "TM 49926, 54317, 57292")                                         \
    ROW(kErf, error_function(x), kRound, 1e-6, 1247, 1247, "Estimated")                            \
    ROW(kErfc, error_complement(x), kRound, 3e-5, 1247, 1247, "Estimated")                         \
    ROW(kSin, sine(x, 0), kRound, 1e-6, 838, 838, "TM 48925 (WH)")                                 \
    ROW(kCos, sine(x, 1), kRound, 1e-6, 966, 966, "TM 48925 (WH)")                                 \
    ROW(kTan, sine(x, 0) / sine(x, 1), kRound, 1e-6, 1387, 1387, "Estimated")                      \
    ROW(kAtan, arc_tangent(x), kRound, 1e-6, 1387, 1387, "Estimated")                              \
    ROW(kAsin, arc_tangent(x / square_root((1 - x) * (1 + x))),                                    \
        kRound, 1e-6, 1387, 1387, "Estimated")                                                     \
    ROW(kAcos, 2 * arc_tangent(square_root((1 - x) / (1 + x))),                                    \
        kRound, 1e-6, 1387, 1387, "Estimated")                                                     \
    ROW(kAddRounded, x + y, kRound, 0, 170, 170, "Estimated: as add")                              \
    ROW(kSubRounded, x - y, kRound, 0, 170, 170, "Estimated: as add")                              \
    ROW(kRsubRounded, y - x, kRound, 0, 170, 170, "Estimated: as add")                             \
    ROW(kCopy, x, kBits, 0, 124, 124, "Estimated: a copy in TM 49926")                             \
    ROW(kMask, (U32(y) & kMagnitude) != 0 ? x : z, kBits, 0, 221, 221, "Estimated")                \
    ROW(kMaskInt, U32(y) != 0 ? x : F32{}, kBits, 0, 221, 221, "Estimated")                        \
    ROW(kSignBit, one_if(I32(x) < 0), kTruncate, 0, 221, 221, "Estimated")                         \
    ROW(kIsInfinite, one_if(abs(x) == kInfinity), kTruncate, 0, 221, 221, "Estimated")             \
    ROW(kIsPlusInfinity, one_if(x == kInfinity), kTruncate, 0, 221, 221, "Estimated")              \
    ROW(kIsMinusInfinity, one_if(x == -kInfinity), kTruncate, 0, 221, 221, "Estimated")            \
    ROW(kIsNan, one_if(is_nan(x)), kTruncate, 0, 221, 221, "Estimated")                            \
    ROW(kIsFinite, one_if(abs(x) < kInfinity), kTruncate, 0, 221, 221, "Estimated")                \
    ROW(kClamp, min(z, max(y, x)), kTruncate, 0, 221, 221, "Estimated")                            \
    ROW(kHeaviside, x == 0 ? y : one_if(x > 0), kTruncate, 0, 221, 221, "Estimated")               \
    ROW(kThreshold, x <= y ? z : x, kTruncate, 0, 221, 221, "Estimated")                           \
    ROW(kHardShrink, abs(x) > y ? x : F32{}, kTruncate, 0, 221, 221, "Estimated")                  \
    ROW(kSoftShrink, x - min(y, max(-y, x)), kTruncate, 0, 221, 221, "Estimated")                  \
    ROW(kAbsInt, F32(abs(I32(x))), kBits, 0, 221, 221, "Estimated")                                \
    ROW(kAndInt, F32(U32(x) & U32(y)), kBits, 0, 221, 221, "Estimated")                            \
    ROW(kOrInt, F32(U32(x) | U32(y)), kBits, 0, 221, 221, "Estimated")                             \
    ROW(kXorInt, F32(U32(x) ^ U32(y)), kBits, 0, 221, 221, "Estimated")                            \
    ROW(kNotInt, F32(~U32(x)), kBits, 0, 221, 221, "Estimated")                                    \
    ROW(kSubInt, F32(U32(x) - U32(y)), kBits, 0, 221, 221, "Estimated")                            \
    ROW(kRsubInt, F32(U32(y) - U32(x)), kBits, 0, 221, 221, "Estimated")                           \
    ROW(kEqInt, F32(-(U32(x) == U32(y))), kBits, 0, 221, 221, "Estimated")                         \
    ROW(kNeInt, F32(-(U32(x) != U32(y))), kBits, 0, 221, 221, "Estimated")                         \
    ROW(kLtInt, F32(-is_less(x, y, is_signed)), kBits, 0, 221, 221, "Estimated")                   \
    ROW(kGtInt, F32(-is_less(y, x, is_signed)), kBits, 0, 221, 221, "Estimated")                   \
    ROW(kLeInt, F32(1 + is_less(y, x, is_signed)), kBits, 0, 221, 221, "Estimated")                \
    ROW(kGeInt, F32(1 + is_less(x, y, is_signed)), kBits, 0, 221, 221, "Estimated")                \
    ROW(kMaxInt, is_less(x, y, is_signed) ? y : x, kBits, 0, 221, 221, "Estimated")                \
    ROW(kMinInt, is_less(x, y, is_signed) ? x : y, kBits, 0, 221, 221, "Estimated")                \
    ROW(kClampInt, F32(min(I32(z), max(I32(y), I32(x)))), kBits, 0, 221, 221, "Estimated")         \
    ROW(kReluMaxInt, clamp_from_zero(x, y, is_signed), kBits, 0, 221, 221, "Estimated")            \
    ROW(kShiftLeft, U32(y) < 32 ? F32(U32(x) << (U32(y) & 31)) : F32{},                            \
        kBits, 0, 221, 221, "Estimated")                                                           \
    ROW(kShiftRight, shifted_right(x, y, is_signed), kBits, 0, 221, 221, "Estimated")              \
    ROW(kShiftRightOrZero, U32(y) < 32 ? shifted_right(x, y, is_signed) : F32{},                   \
        kBits, 0, 221, 221, "Estimated")                                                           \
    ROW(kShiftInZeros, U32(y) < 32 ? shifted_right(x, y, false) : F32{},                           \
        kBits, 0, 221, 221, "Estimated")                                                           \
    ROW(kFraction, x - truncated(x), kTruncate, 0, 476, 476, "Estimated")                          \
    ROW(kIsClose, one_if(is_close(x, y, z, w)), kTruncate, 0, 476, 476, "Estimated")               \
    ROW(kIsCloseOrNan, one_if(is_close(x, y, z, w) | (is_nan(x) & is_nan(y))),                     \
        kTruncate, 0, 476, 476, "Estimated")                                                       \
    ROW(kNextAfter, next_after(x, y, 1), kTruncate, 0, 476, 476, "Estimated")                      \
    ROW(kNextBfloat16, next_after(x, y, 0x10000), kTruncate, 0, 476, 476, "Estimated")             \
    ROW(kHardSigmoid, min(splat(1.F), max(F32{}, (x + 3) / 6)),                                    \
        kTruncate, 1e-6, 476, 476, "Estimated")                                                    \
    ROW(kHardMish, x * min(splat(1.F), max(F32{}, x / 2 + 1)),                                     \
        kTruncate, 0, 476, 476, "Estimated")                                                       \
    ROW(kPowerByProducts, each_lane(special::whole_power, x, y),                                   \
        kTruncate, 0, 476, 476, "Estimated")                                                       \
    ROW(kMultiplyAdd, each_lane(special::multiply_add, x, y, z),                                   \
        kRoundAway, 0, 476, 476, "Estimated")                                                      \
    ROW(kAddProduct, each_lane(special::multiply_add, w * y, z, x),                                \
        kRoundAway, 0, 476, 476, "Estimated")                                                      \
    ROW(kLerp, each_lane(special::multiply_add, z, y - x, x), kRound, 0, 476, 476, "Estimated")    \
    ROW(kQuantise, quantised(x * y + w), kBits, 0, 476, 476, "Estimated")                          \
    ROW(kRequantise, quantised(to_float(I32(x)) * y + w), kBits, 0, 476, 476, "Estimated")         \
    ROW(kDequantise, (to_float(I32(x)) + w) * y, kTruncate, 0, 476, 476, "Estimated")              \
    ROW(kRoundToDecimals, each_lane(special::round_to_decimals, x, y),                             \
        kTruncate, 0, 764, 764, "Estimated")                                                       \
    ROW(kFmod, each_lane(special::truncated_remainder, x, y),                                      \
        kRound, 0, 1475, 1475, "Estimated: as div")                                                \
    ROW(kFmodOfInit, each_lane(special::truncated_remainder, x, z),                                \
        kRound, 0, 1475, 1475, "Estimated: as div")                                                \
    ROW(kRemainder, each_lane(special::floored_remainder, x, y),                                   \
        kRoundAway, 0, 1475, 1475, "Estimated: as div")                                            \
    ROW(kRemainderOfInit, each_lane(special::floored_remainder, x, z),                             \
        kTruncate, 0, 1475, 1475, "Estimated: as div")                                             \
    ROW(kTruncatedQuotient, each_lane(special::truncated_quotient, x, y),                          \
        kBits, 0, 2847, 2847, "Estimated")                                                         \
    ROW(kFlooredQuotient, each_lane(special::floored_quotient, x, y),                              \
        kBits, 0, 2847, 2847, "Estimated")                                                         \
    ROW(kFmodInt, each_lane(special::truncated_remainder_of_integers, x, y),                       \
        kBits, 0, 2847, 2847, "Estimated")                                                         \
    ROW(kRemainderInt, each_lane(special::floored_remainder_of_integers, x, y),                    \
        kBits, 0, 2847, 2847, "Estimated")                                                         \
    ROW(kRemainderUnsigned, each_lane(special::remainder_without_sign, x, y),                      \
        kBits, 0, 2847, 2847, "Estimated")                                                         \
    ROW(kGcd, each_lane(special::greatest_divisor, x, y), kBits, 0, 2847, 2847, "Estimated")       \
    ROW(kLcm, each_lane(special::least_multiple, x, y), kBits, 0, 2847, 2847, "Estimated")         \
    ROW(kRdiv, y / x, kRound, 1e-6, 1475, 1475, "Estimated: as div")                               \
    ROW(kRdivTruncated, truncated(y / x), kRound, 1e-6, 1475, 1475, "Estimated: as div")           \
    ROW(kRdivFloored, truncated(y / x) - one_if(truncated(y / x) > y / x),                         \
        kRound, 1e-6, 1475, 1475, "Estimated: as div")                                             \
    ROW(kDivInt, to_float(I32(x)) / to_float(I32(y)),                                              \
        kRound, 1e-6, 1475, 1475, "Estimated: as div")                                             \
    ROW(kAddQuotient, x + w * y / z, kRound, 1e-6, 1475, 1475, "Estimated: as div")                \
    ROW(kSoftSign, x / (1 + abs(x)), kTruncate, 1e-6, 1475, 1475, "Estimated: as div")             \
    ROW(kLogWithBase, logarithm(x) * y, kRound, 1e-6, 966, 966, "Estimated")                       \
    ROW(kElu, x < 0 ? y * exponential_less_one(x) : x, kRound, 1e-6, 966, 966, "Estimated")        \
    ROW(kCelu, x < 0 ? y * exponential_less_one(x * z) : x, kRound, 1e-6, 966, 966, "Estimated")   \
    ROW(kSelu, y * (x < 0 ? z * exponential_less_one(x) : x),                                      \
        kRound, 1e-6, 966, 966, "Estimated")                                                       \
    ROW(kSoftCap, y * hyperbolic_tangent(x * z), kRound, 1e-6, 966, 966, "Estimated")              \
    ROW(kCubeRoot, each_lane(special::cube_root, x), kRound, 1e-6, 966, 966, "Estimated")          \
    ROW(kSinh, each_lane(special::hyperbolic_sine, x), kRound, 1e-6, 1387, 1387, "Estimated")      \
    ROW(kCosh, each_lane(special::hyperbolic_cosine, x), kRound, 1e-6, 1387, 1387, "Estimated")    \
    ROW(kAsinh, each_lane(special::area_sine, x), kRound, 1e-6, 1387, 1387, "Estimated")           \
    ROW(kAcosh, each_lane(special::area_cosine, x), kRound, 1e-6, 1387, 1387, "Estimated")         \
    ROW(kAtanh, each_lane(special::area_tangent, x), kRound, 1e-6, 1387, 1387, "Estimated")        \
    ROW(kAtan2, each_lane(special::angle, x, y), kRound, 1e-6, 1387, 1387, "Estimated")            \
    ROW(kTanhShrink, each_lane(special::tanh_shrink, x), kRound, 1e-6, 1387, 1387, "Estimated")    \
    ROW(kTanhSlope, 4 * sigmoid(2 * x) * sigmoid(-2 * x), kRound, 1e-6, 1387, 1387, "Estimated")   \
    ROW(kXLogY, x * logarithm(y), kTruncate, 1e-6, 1387, 1387, "Estimated")                        \
    ROW(kXielu, each_lane(special::xielu, x, y, z), kRound, 1e-6, 1387, 1387, "Estimated")         \
    ROW(kSoftPlus, x * y > w ? x : z * soft_plus(x * y), kRound, 3e-5, 1726, 1726, "Estimated")    \
    ROW(kLogSigmoid, x > 4 ? -y : -soft_plus(-x), kTruncate, 3e-5, 1726, 1726, "Estimated")        \
    ROW(kMish, x * hyperbolic_tangent(soft_plus(x)), kRound, 3e-5, 1726, 1726, "Estimated")        \
    ROW(kLogAddExp, each_lane(special::log_add_exp, x, y), kRound, 3e-5, 1726, 1726, "Estimated")  \
    ROW(kLogAddExp2, each_lane(special::log_add_exp2, x, y),                                       \
        kRound, 3e-5, 1726, 1726, "Estimated")                                                     \
    ROW(kPowerOfBase, power(y, x), kRound, 3e-5, 1726, 1726, "Estimated")                          \
    ROW(kGeluTanh, x * sigmoid(1.59576912F * (x + 0.044715F * x * x * x)),                         \
        kRound, 3e-5, 1726, 1726, "Estimated")                                                     \
    ROW(kSnake, x + sine(x * y, 0) * sine(x * y, 0) / z, kRound, 3e-5, 1726, 1726, "Estimated")    \
    ROW(kClampedGlu, clamped_glu(x, y), kRound, 3e-5, 1726, 1726, "Estimated")                     \
    ROW(kSituGlu, situ_glu(x, y), kRound, 3e-5, 1726, 1726, "Estimated")                           \
    ROW(kGeluSlope, each_lane(special::gelu_slope, x), kRound, 1e-6, 2847, 2847, "Estimated")      \
    ROW(kErfInverse, each_lane(special::inverse_error_function, x),                                \
        kRound, 1e-6, 2847, 2847, "Estimated")                                                     \
    ROW(kBessel0, each_lane(special::bessel_0, x), kTruncate, 1e-6, 2847, 2847, "Estimated")       \
    ROW(kBessel1, each_lane(special::bessel_1, x), kRound, 1e-6, 2847, 2847, "Estimated")          \
    ROW(kDigamma, each_lane(special::digamma, x), kRound, 1e-6, 2847, 2847, "Estimated")           \
    ROW(kPolygamma, z * each_lane(special::sum_of_inverse_powers, x, y + 1),                       \
        kRound, 1e-6, 2847, 2847, "Estimated")                                                     \
    ROW(kLogGammaFromHalf, each_lane(special::log_gamma, x < 0.5F ? 1 - x : x),                    \
        kRound, 1e-6, 2847, 2847, "Estimated")                                                     \
    ROW(kLogGammaReflected, z < 0.5F ? 1.14472989F - y - x : x,                                    \
        kRound, 1e-6, 2847, 2847, "Estimated")
// clang-format on

namespace sunfleck::device {

#define SUNFLECK_ID(id, ...) id,
/// A function's value is the number of its row.
enum class VectorFunction : uint8_t { SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_ID) };
#undef SUNFLECK_ID

}  // namespace sunfleck::device
