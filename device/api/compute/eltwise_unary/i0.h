#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, i0_tile, kBessel0)

}  // namespace ckernel
