#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(clamped_silu_glu_tile_init)

ALWI void clamped_silu_glu_tile(uint32_t first, uint32_t second, uint32_t out,
                                VectorMode faces = VectorMode::RC) {
    SUNFLECK_CALL(clamped_silu_glu_tile, clamped_silu_glu_tile_init, kClampedGlu, of_floats())
        .into(out, first, second)
        .on(faces)
        .apply();
}

}  // namespace ckernel
