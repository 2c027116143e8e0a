#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(logical_not_tile_init)

template <DataFormat kFormat>
ALWI void logical_not_tile(uint32_t dst) {
    using namespace sunfleck::device;
    VectorCall("logical_not_tile", "logical_not_tile_init",
               integer_format(kFormat) != 0 ? SUNFLECK_ROW(kEqInt) : SUNFLECK_ROW(kEq),
               of_format<kFormat>())
        .in_place(dst)
        .apply();
}

}  // namespace ckernel
