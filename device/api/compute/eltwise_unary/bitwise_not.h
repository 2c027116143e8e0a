#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(INT32, bitwise_not_tile, kNotInt)

}  // namespace ckernel
