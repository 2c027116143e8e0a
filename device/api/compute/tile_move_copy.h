// From a buffer into Dst, through SrcA.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_init(uint32_t /*in*/, uint32_t transpose = 0, uint32_t transpose_within_face = 0,
                    uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("copy_init", {Operation::kCopy},
           transpose_flags(transpose != 0, transpose_within_face != 0));
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_tile(uint32_t in, uint32_t tile, uint32_t dst) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    on_one_tile("copy_tile", {Operation::kCopy}, in, tile, dst);
}

ALWI void copy_block_matmul_partials(uint32_t in, uint32_t first, uint32_t dst, uint32_t tiles) {
    using namespace sunfleck::device;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        on_one_tile("copy_block_matmul_partials", {Operation::kCopy}, in, first + tile, dst + tile);
    }
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_block(uint32_t in, uint32_t first, uint32_t dst, uint32_t tiles) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    copy_block_matmul_partials(in, first, dst, tiles);
}

// Older spellings.

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_tile_init(uint32_t in = 0, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    copy_init(in);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_tile_to_dst_init_short(uint32_t in = 0, uint32_t transpose = 0,
                                      uint32_t transpose_within_face = 0, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    copy_init(in, transpose, transpose_within_face);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void copy_tile_to_dst_init_short_with_dt(uint32_t old, uint32_t in, uint32_t transpose = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    reconfig_data_format_srca(old, in);
    copy_init(in, transpose);
}

}  // namespace ckernel
