#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(PLAIN, ne_binary_tile, kNe)
SUNFLECK_BINARY(PLAIN, lt_binary_tile, kLt)
SUNFLECK_BINARY(PLAIN, le_binary_tile, kLe)
SUNFLECK_BINARY(PLAIN, gt_binary_tile, kGt)
SUNFLECK_BINARY(PLAIN, ge_binary_tile, kGe)

}  // namespace ckernel
