// The first call of a compute kernel.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace ckernel {

/// Gives SrcA the format of buffer `a`, SrcB that of `b`, and the packer that of `out`. A matmul's
/// first operand is SrcB, so it takes SrcOrder::Reverse.
template <SrcOrder kOrder = SrcOrder::Regular>
ALWI void compute_kernel_hw_startup(uint32_t a, uint32_t b, uint32_t out) {
    constexpr bool kReverse = kOrder == SrcOrder::Reverse;
    sunfleck::device::start_up(kReverse ? b : a, kReverse ? a : b, out, true);
}

ALWI void compute_kernel_hw_startup(uint32_t a, uint32_t out) {
    sunfleck::device::start_up(a, a, out, true);
}

}  // namespace ckernel
