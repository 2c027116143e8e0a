#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(isclose_binary_tile_init)

template <bool kNansAreEqual = false>
ALWI void isclose_binary_tile(uint32_t first, uint32_t second, uint32_t out, uint32_t relative,
                              uint32_t absolute) {
    using namespace sunfleck::device;
    VectorCall("isclose_binary_tile", "isclose_binary_tile_init",
               kNansAreEqual ? SUNFLECK_ROW(kIsCloseOrNan) : SUNFLECK_ROW(kIsClose), of_floats())
        .into(out, first, second)
        .with(relative, absolute)
        .apply();
}

}  // namespace ckernel
