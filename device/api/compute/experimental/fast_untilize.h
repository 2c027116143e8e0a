// From a row of tiles to rows. It gives what pack_untilize.h does, and is timed like it.
#pragma once

#include "api/compute/pack_untilize.h"

namespace ckernel {

template <uint32_t kColumns>
ALWI void fast_untilize_init(uint32_t in, uint32_t out) {
    pack_untilize_init(in, out);
}
template <uint32_t kColumns>
ALWI void fast_untilize_init_skip_remap(uint32_t in, uint32_t out) {
    pack_untilize_init(in, out);
}

/// The pages at which it starts are multiples of `kColumns`. It takes and releases Dst itself.
template <uint32_t kColumns>
ALWI void fast_untilize_block(uint32_t in, uint32_t out, uint32_t in_page = 0,
                              uint32_t out_page = 0) {
    using namespace sunfleck::device;
    constexpr uint32_t kAtOnce = 4;
    ASSERT(out_page % kColumns == 0);
    for (uint32_t first = 0; first < kColumns; first += kAtOnce) {
        acquire_dst();
        for (uint32_t tile = first; tile < kColumns && tile < first + kAtOnce; ++tile) {
            on_one_tile("fast_untilize_block", {Operation::kUntilize}, in, in_page + tile,
                        tile - first);
            PACK((pack_unit().rows("fast_untilize_block", tile - first, out, out_page / kColumns,
                                   kColumns, tile)));
        }
        release_dst();
    }
}

template <uint32_t kColumns>
ALWI void fast_untilize_uninit(uint32_t out) {
    pack_untilize_uninit(out);
}

}  // namespace ckernel
