#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(INT32, gcd_tile, kGcd)

}  // namespace ckernel
