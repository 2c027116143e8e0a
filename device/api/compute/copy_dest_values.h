#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(copy_dest_values_init)

template <DataFormat kFormat = DataFormat::Float16_b>
ALWI void copy_dest_values(uint32_t in, uint32_t out) {
    SUNFLECK_CALL(copy_dest_values, copy_dest_values_init, kCopy, of_format<kFormat>())
        .into(out, in)
        .apply();
}

}  // namespace ckernel
