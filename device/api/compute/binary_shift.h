#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(binary_shift_tile_init)
SUNFLECK_ON_TWO(FORMAT, binary_left_shift_tile, binary_shift_tile_init, kShiftLeft)
SUNFLECK_ON_TWO(FORMAT, binary_logical_right_shift_tile, binary_shift_tile_init, kShiftInZeros)

/// A count beyond 31 gives 0, but for UInt32, where it counts as 31.
template <DataFormat kFormat>
ALWI void binary_right_shift_tile(uint32_t first, uint32_t second, uint32_t out) {
    using namespace sunfleck::device;
    VectorCall(
        "binary_right_shift_tile", "binary_shift_tile_init",
        kFormat == DataFormat::UInt32 ? SUNFLECK_ROW(kShiftRight) : SUNFLECK_ROW(kShiftRightOrZero),
        of_format<kFormat>())
        .into(out, first, second)
        .apply();
}

}  // namespace ckernel
