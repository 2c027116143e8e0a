#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, clamp_tile, kClamp, low, high)
SUNFLECK_ON_ONE(INT32, clamp_tile_int32, clamp_tile_init, kClampInt, low, high)

}  // namespace ckernel
