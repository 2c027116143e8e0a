// From rows to tiles.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

ALWI void tilize_init(uint32_t /*in*/, uint32_t /*tiles*/, uint32_t /*out*/) {
    using namespace sunfleck::device;
    select("tilize_init", {Operation::kTilize});
}

/// Makes `tiles` tiles of the 32 rows that start at page `in_page`, and writes them to the reserved
/// pages from `out_page` on. It takes and releases Dst itself.
ALWI void tilize_block(uint32_t in, uint32_t tiles, uint32_t out, uint32_t in_page = 0,
                       uint32_t out_page = 0) {
    using namespace sunfleck::device;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        acquire_dst();
        UNPACK((unpacker().rows("tilize_block", in, in_page, tiles, tile)));
        MATH((math_unit().matrix("tilize_block", {Operation::kTilize}, 0)));
        PACK((packer().tile("tilize_block", 0, out, out_page + tile)));
        release_dst();
    }
}

ALWI void tilize_uninit(uint32_t /*in*/, uint32_t /*out*/) { sunfleck::device::deselect(); }

ALWI void fast_tilize_init(uint32_t in, uint32_t tiles, uint32_t out) {
    tilize_init(in, tiles, out);
}
ALWI void fast_tilize_block(uint32_t in, uint32_t tiles, uint32_t out, uint32_t in_page = 0,
                            uint32_t out_page = 0) {
    tilize_block(in, tiles, out, in_page, out_page);
}
ALWI void fast_tilize_uninit(uint32_t in, uint32_t out, uint32_t /*tiles*/ = 0) {
    tilize_uninit(in, out);
}

}  // namespace ckernel
