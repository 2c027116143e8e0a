#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

template <auto... kFlags>
ALWI void exp_packthread_tile_init() {
    PACK((sunfleck::device::init_exponential<kFlags...>("exp_packthread_tile_init<false>",
                                                        "exp_packthread_tile_init<true>")));
}

template <auto... kFlags>
ALWI void exp_packthread_tile(uint32_t dst, VectorMode faces = VectorMode::RC,
                              uint16_t scale = 0x3F80) {
    PACK((sunfleck::device::exponential<kFlags...>(
        "exp_packthread_tile", "exp_packthread_tile_init", SUNFLECK_ROW(kExp), dst, faces, scale)));
}

}  // namespace ckernel
