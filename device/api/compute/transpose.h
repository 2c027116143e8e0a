// From a buffer into Dst, transposed.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void transpose_init(uint32_t /*in*/, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("transpose_init", {Operation::kTranspose}, transpose_flags(true, true));
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void transpose_tile(uint32_t in, uint32_t tile, uint32_t dst) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    on_one_tile("transpose_tile", {Operation::kTranspose}, in, tile, dst);
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void transpose_block(uint32_t in, uint32_t first, uint32_t dst, uint32_t tiles) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        transpose_tile(in, first + tile, dst + tile);
    }
}

// Older spellings. transpose_wh_init does the start-up as well.

ALWI void transpose_wh_init(uint32_t in, uint32_t out = 16) {
    sunfleck::device::start_up(in, in, out);
    transpose_init(in);
}
ALWI void transpose_wh_init_short(uint32_t in) { transpose_init(in); }
ALWI void transpose_wh_tile(uint32_t in, uint32_t tile, uint32_t dst) {
    transpose_tile(in, tile, dst);
}

}  // namespace ckernel
