#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(div_int32_tile_init)

/// The quotient is a float.
ALWI void div_int32_tile(uint32_t first, uint32_t second, uint32_t out) {
    using namespace sunfleck::device;
    VectorCall("div_int32_tile", "div_int32_tile_init", SUNFLECK_ROW(kDivInt),
               {.integers = integer_format(DataFormat::Int32), .gives_floats = true})
        .into(out, first, second)
        .apply();
}

}  // namespace ckernel
