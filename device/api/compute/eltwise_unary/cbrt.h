#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, cbrt_tile, kCubeRoot)

}  // namespace ckernel
