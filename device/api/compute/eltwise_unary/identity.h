#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, identity_tile, kCopy)
SUNFLECK_ON_ONE(UINT32, identity_tile_uint32, identity_tile_init, kCopy)

}  // namespace ckernel
