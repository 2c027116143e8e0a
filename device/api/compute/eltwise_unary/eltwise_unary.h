// The older start-up of kernels that use the vector unit.
#pragma once

#include "api/compute/tile_move_copy.h"

namespace ckernel {

/// Sets the formats, and selects copy_tile.
ALWI void unary_op_init_common(uint32_t in, uint32_t out = 16) {
    sunfleck::device::start_up(in, in, out);
    copy_init(in);
}

ALWI void init_sfpu(uint32_t in, uint32_t out = 16) { unary_op_init_common(in, out); }

}  // namespace ckernel
