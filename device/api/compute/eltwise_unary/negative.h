#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_ON_ONE(INT32, negative_tile_int32, negative_tile_init, kRsubInt)

}  // namespace ckernel
