#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// The result has the sign of the divisor.
ALWI void remainder_tile_init(uint32_t divisor, uint32_t reciprocal) {
    sunfleck::device::init_for_divisor("remainder_tile_init", divisor, reciprocal);
}
SUNFLECK_ON_ONE(PLAIN, remainder_tile, remainder_tile_init, kRemainderOfInit)
SUNFLECK_UNARY(UINT32, remainder_tile_uint32, kRemainderUnsigned, divisor)

}  // namespace ckernel
