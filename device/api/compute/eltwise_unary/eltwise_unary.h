// The older start-up of kernels that use the vector unit.
#pragma once

#include "api/compute/tile_move_copy.h"

namespace ckernel {

/// Sets the formats, and selects copy_tile.
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void unary_op_init_common(uint32_t in, uint32_t out = 16, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    sunfleck::device::start_up(in, in, out);
    copy_init(in);
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void init_sfpu(uint32_t in, uint32_t out = 16, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    unary_op_init_common(in, out);
}

}  // namespace ckernel
