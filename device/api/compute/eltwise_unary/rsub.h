#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// value - x
SUNFLECK_UNARY(WIDTH, rsub_tile, kRsubRounded, value)
SUNFLECK_UNARY(INT32, rsub_unary_int32_tile, kRsubInt, value)

}  // namespace ckernel
