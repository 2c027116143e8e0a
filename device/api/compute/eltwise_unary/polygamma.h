#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// Both are floats; the scale is (-1)^(order + 1) * order!.
SUNFLECK_UNARY(WIDTH, polygamma_tile, kPolygamma, order, scale)

}  // namespace ckernel
