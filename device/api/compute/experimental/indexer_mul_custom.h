// Multiplies a row of tiles by one column. It is timed as so many calls of mul_tiles_bcast_cols.
#pragma once

#include "api/compute/bcast.h"

namespace ckernel {

ALWI void mul_bcast_cols_init_short_custom(uint32_t a, uint32_t b, uint32_t line = 0) {
    mul_bcast_cols_init(a, b, line);
}

ALWI void mul_tiles_bcast_cols_custom(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,
                                      uint32_t dst, uint32_t tiles) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        mul_tiles_bcast_cols(a, b, a_tile + tile, b_tile, dst + tile);
    }
}

}  // namespace ckernel
