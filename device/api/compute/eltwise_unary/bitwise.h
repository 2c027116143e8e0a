#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(FORMAT, bitwise_and_tile, kAndInt, value)
SUNFLECK_UNARY(FORMAT, bitwise_or_tile, kOrInt, value)
SUNFLECK_UNARY(FORMAT, bitwise_xor_tile, kXorInt, value)

}  // namespace ckernel
