#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(rpow_tile_init)

/// base^x
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void rpow_tile(uint32_t dst, uint32_t base, VectorMode faces = VectorMode::RC) {
    SUNFLECK_CALL(rpow_tile, rpow_tile_init, kPowerOfBase, of_floats<kIs32Bit>())
        .in_place(dst)
        .with(base)
        .on(faces)
        .apply();
}

}  // namespace ckernel
