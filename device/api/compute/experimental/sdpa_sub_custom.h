// Subtracts one column from a row of tiles. It is timed as so many calls of sub_tiles_bcast_cols.
#pragma once

#include "api/compute/bcast.h"

namespace ckernel {

ALWI void sub_bcast_cols_init_short_custom(uint32_t a, uint32_t b, uint32_t /*tiles*/) {
    sub_bcast_cols_init(a, b);
}

ALWI void sub_tiles_bcast_cols_custom(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,
                                      uint32_t dst, uint32_t tiles) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        sub_tiles_bcast_cols(a, b, a_tile + tile, b_tile, dst + tile);
    }
}

}  // namespace ckernel
