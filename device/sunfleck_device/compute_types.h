// The compute API's enumerations and constants.
#pragma once

#include "llk_defs.h"
#include "sunfleck_device/compute_steps.h"

using namespace ckernel;

constexpr bool DST_ACCUM_MODE = SUNFLECK_DST_32BIT;
// A macro, which kernels test for.
#define DST_SYNC_MODE \
    (SUNFLECK_DST_FULL_SYNC ? ::ckernel::DstSync::SyncFull : ::ckernel::DstSync::SyncHalf)
constexpr auto MATH_FIDELITY = MathFidelity(SUNFLECK_FIDELITY == 1 ? 0 : SUNFLECK_FIDELITY);
constexpr bool APPROX = SUNFLECK_APPROX;

namespace sunfleck::device {

constexpr Mode binary_mode(EltwiseBinaryType type, BroadcastType broadcast = BroadcastType::NONE,
                           EltwiseBinaryReuseDestType reuse = EltwiseBinaryReuseDestType::NONE) {
    return {type == EltwiseBinaryType::ELWADD   ? Operation::kAdd
            : type == EltwiseBinaryType::ELWSUB ? Operation::kSubtract
                                                : Operation::kMultiply,
            static_cast<uint8_t>(broadcast), static_cast<uint8_t>(reuse)};
}

/// Many calls take the width of Dst as their last template argument.
template <bool kIs32Bit>
constexpr void require_width_of_dst() {
    static_assert(kIs32Bit == DST_ACCUM_MODE,
                  "Sunfleck's Dst keeps the width of the program's fp32_dest_acc_en");
}

constexpr Mode reduce_mode(PoolType pool, ReduceDim dim) {
    return {pool == PoolType::MAX ? Operation::kReduceMax : Operation::kReduceSum, 0, 0,
            static_cast<uint8_t>(static_cast<int>(dim) + 1)};
}

}  // namespace sunfleck::device
