#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_ON_ONE(PLAIN, frac_tile, rounding_op_tile_init, kFraction)

/// Ties go to the even digit.
ALWI void round_tile(uint32_t dst, int32_t decimals) {
    SUNFLECK_CALL(round_tile, rounding_op_tile_init, kRoundToDecimals, of_floats())
        .in_place(dst)
        .with(__builtin_bit_cast(uint32_t, static_cast<float>(decimals)))
        .apply();
}

}  // namespace ckernel
