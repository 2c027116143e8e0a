#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, threshold_tile, kThreshold, threshold, replacement)

}  // namespace ckernel
