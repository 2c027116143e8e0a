// Every function of the vector unit. Shared by kernels and the host; private to Sunfleck.
//
// To add a call, add its row here and its signature to compute_vector.h. A row has:
//
//   id          Kernels see only this.
//   arithmetic  Of the vectors x, y and z, in the terms of src/math/lanes.hpp and elementary.hpp.
//               An input for which the call has no tile holds the call's parameter.
//   store       How a float result gets into a 16-bit Dst: kRound, kTruncate, or kBits, which
//               truncates and leaves denormals and NaNs as they are, on the way in too.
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
    ROW(kMul, x * y, kRound, 0, 170, 170, "Estimated: as add")                                     \
    ROW(kScale, x * y, kTruncate, 0, 146, 146, "Estimated: as abs")                                \
    ROW(kDiv, x / y, kRound, 1e-6, 1475, 1475, "TM 48925 (WH)")                                    \
    ROW(kSquare, x * x, kTruncate, 0, 146, 146, "Estimated: as abs")                               \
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
    ROW(kExp, exponential(x * y), kRound, 1e-6, 863, 94, "Estimated; approximate: TM 57292")       \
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
        kRound, 1e-6, 1387, 1387, "Estimated")
// clang-format on

namespace sunfleck::device {

#define SUNFLECK_ID(id, ...) id,
/// A function's value is the number of its row.
enum class VectorFunction : uint8_t { SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_ID) };
#undef SUNFLECK_ID

}  // namespace sunfleck::device
