// The compute API's enumerations and constants.
#pragma once

#include "sunfleck_device/compute_steps.h"

namespace ckernel {

// Unscoped, because older kernels name these without their type.
enum EltwiseBinaryType { ELWMUL = 0, ELWADD = 2, ELWSUB = 3 };
enum BroadcastType { NONE, COL, ROW, SCALAR };
enum PoolType { SUM, AVG, MAX };
enum ReduceDim { REDUCE_ROW, REDUCE_COL, REDUCE_SCALAR };
enum ReluType { NO_RELU, ZERO_RELU, MIN_THRESHOLD_RELU, MAX_THRESHOLD_RELU };
enum DstSync { SyncHalf, SyncFull };

enum class EltwiseBinaryReuseDestType { NONE, DEST_TO_SRCA, DEST_TO_SRCB };
constexpr auto DEST_TO_SRCA = EltwiseBinaryReuseDestType::DEST_TO_SRCA;
constexpr auto DEST_TO_SRCB = EltwiseBinaryReuseDestType::DEST_TO_SRCB;

enum class SrcOrder { Regular, Reverse };
enum class VectorMode { None = 0, R = 1, C = 2, RC = 4 };
enum class MathFidelity { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4 };

}  // namespace ckernel

using namespace ckernel;

constexpr bool DST_ACCUM_MODE = SUNFLECK_DST_32BIT;
constexpr DstSync DST_SYNC_MODE = SUNFLECK_DST_FULL_SYNC ? SyncFull : SyncHalf;
constexpr auto MATH_FIDELITY = MathFidelity(SUNFLECK_FIDELITY == 1 ? 0 : SUNFLECK_FIDELITY);
constexpr bool APPROX = SUNFLECK_APPROX;

namespace sunfleck::device {

constexpr Mode binary_mode(EltwiseBinaryType type, BroadcastType broadcast = NONE,
                           EltwiseBinaryReuseDestType reuse = EltwiseBinaryReuseDestType::NONE) {
    return {type == ELWADD   ? Operation::kAdd
            : type == ELWSUB ? Operation::kSubtract
                             : Operation::kMultiply,
            static_cast<uint8_t>(broadcast), static_cast<uint8_t>(reuse)};
}

constexpr Mode reduce_mode(PoolType pool, ReduceDim dim) {
    return {pool == PoolType::MAX ? Operation::kReduceMax : Operation::kReduceSum, 0, 0,
            static_cast<uint8_t>(dim + 1)};
}

}  // namespace sunfleck::device
