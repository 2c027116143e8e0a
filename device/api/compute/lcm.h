#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(INT32, lcm_tile, kLcm)

}  // namespace ckernel
