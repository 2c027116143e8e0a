#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(mac_tile_init)

/// first * second + third. The card takes tiles 0, 1 and 2 and writes tile 0, whatever it is told.
template <DataFormat kFormat>
ALWI void mac_tile(uint32_t first, uint32_t second, uint32_t third, uint32_t out) {
    if (first != 0 || second != 1 || third != 2 || out != 0) {
        sunfleck::device::fail("dst-index", {"mac_tile works only on Dst tiles (0, 1, 2, 0)"});
    }
    SUNFLECK_CALL(mac_tile, mac_tile_init, kMultiplyAdd, of_format<kFormat>())
        .into(0, 0, 1, 2)
        .apply();
}

}  // namespace ckernel
