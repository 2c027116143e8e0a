#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(situ_glu_tile_init)

ALWI void situ_glu_tile(uint32_t first, uint32_t second, uint32_t out,
                        VectorMode faces = VectorMode::RC) {
    SUNFLECK_CALL(situ_glu_tile, situ_glu_tile_init, kSituGlu, of_floats())
        .into(out, first, second)
        .on(faces)
        .apply();
}

}  // namespace ckernel
