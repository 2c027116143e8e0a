#pragma once

#include "sunfleck_device/compute_vector.h"

namespace sunfleck::device {

ALWI void require_mask_after(uint32_t dst, uint32_t mask) {
    if (mask != dst + 1) {
        fail("dst-index", {"the card takes the mask from Dst tile {}, the one after the data, and "
                           "not from {}; put it there",
                           dst + 1, mask});
    }
}

}  // namespace sunfleck::device

namespace ckernel {

SUNFLECK_INIT(mask_tile_init)

/// Writes 0 where the mask is 0. The card does nothing for any other format than these three.
ALWI void mask_tile(uint32_t dst, uint32_t mask, DataFormat format = DataFormat::Float16_b) {
    sunfleck::device::require_mask_after(dst, mask);
    if (format == DataFormat::Int32) {
        SUNFLECK_CALL(mask_tile, mask_tile_init, kMaskInt, of_format<DataFormat::Int32>())
            .into(dst, dst, mask)
            .apply();
    } else if (format == DataFormat::Float16_b || format == DataFormat::Float16) {
        SUNFLECK_CALL(mask_tile, mask_tile_init, kMask, of_floats()).into(dst, dst, mask).apply();
    }
}

ALWI void mask_posinf_tile(uint32_t dst, uint32_t mask) {
    constexpr uint32_t kInfinity = 0x7F80'0000;
    sunfleck::device::require_mask_after(dst, mask);
    SUNFLECK_CALL(mask_posinf_tile, mask_tile_init, kMask, of_floats())
        .into(dst, dst, mask)
        .with(kInfinity)
        .apply();
}

}  // namespace ckernel
