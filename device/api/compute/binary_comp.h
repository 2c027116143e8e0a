#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(FORMAT, eq_int_tile, kEqInt)
SUNFLECK_BINARY(FORMAT, ne_int_tile, kNeInt)
SUNFLECK_BINARY(FORMAT, lt_int_tile, kLtInt)
SUNFLECK_BINARY(FORMAT, le_int_tile, kLeInt)
SUNFLECK_BINARY(FORMAT, gt_int_tile, kGtInt)
SUNFLECK_BINARY(FORMAT, ge_int_tile, kGeInt)

}  // namespace ckernel
