#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(cumsum_tile_init)

/// Down each column. Unless the tile is the `first`, the sums go on from those of the last call.
ALWI void cumsum_tile(uint32_t dst, bool first = true) {
    SUNFLECK_CALL(cumsum_tile, cumsum_tile_init, kAdd, of_floats())
        .in_place(dst)
        .with(first ? 1 : 0)
        .apply(sunfleck::device::Across::kRunningSums);
}

}  // namespace ckernel
