#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// first + third * (second - first)
SUNFLECK_TERNARY(FORMAT, lerp_tile, kLerp)

}  // namespace ckernel
