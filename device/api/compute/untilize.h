// From tiles to rows.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void untilize_init(uint32_t /*in*/, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("untilize_init", {Operation::kUntilize});
}

/// Makes 32 rows of the first `tiles` tiles. It takes and releases Dst itself.
template <auto...>
ALWI void untilize_block(uint32_t in, uint32_t tiles, uint32_t out) {
    using namespace sunfleck::device;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        acquire_dst();
        on_one_tile("untilize_block", {Operation::kUntilize}, in, tile, 0);
        PACK((pack_unit().rows("untilize_block", 0, out, 0, tiles, tile)));
        release_dst();
    }
}

ALWI void untilize_uninit(uint32_t /*in*/) { sunfleck::device::deselect(); }

}  // namespace ckernel
