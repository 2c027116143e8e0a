#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// The result has the sign of the tile.
ALWI void fmod_tile_init(uint32_t divisor, uint32_t reciprocal) {
    sunfleck::device::init_for_divisor("fmod_tile_init", divisor, reciprocal);
}
SUNFLECK_ON_ONE(PLAIN, fmod_tile, fmod_tile_init, kFmodOfInit)

}  // namespace ckernel
