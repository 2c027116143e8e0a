#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(rdiv_tile_init)

/// value / x
template <RoundingMode kRounding = RoundingMode::None, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void rdiv_tile(uint32_t dst, uint32_t value, VectorMode faces = VectorMode::RC) {
    using namespace sunfleck::device;
    VectorCall("rdiv_tile", "rdiv_tile_init",
               kRounding == RoundingMode::Trunc   ? SUNFLECK_ROW(kRdivTruncated)
               : kRounding == RoundingMode::Floor ? SUNFLECK_ROW(kRdivFloored)
                                                  : SUNFLECK_ROW(kRdiv),
               of_floats<kIs32Bit>())
        .in_place(dst)
        .with(value)
        .on(faces)
        .apply();
}

}  // namespace ckernel
