// From tiles to rows, a section of Dst at a time.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// Also gives the packer the format of `out`.
template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns>
ALWI void pack_untilize_init(uint32_t /*in*/, uint32_t out) {
    using namespace sunfleck::device;
    select("pack_untilize_init", {Operation::kUntilize});
    pack_reconfig_data_format(out);
}

/// Takes `rows` x kBlockColumns tiles, and writes them as block number `block` of rows that are
/// kColumns tiles wide. It takes and releases Dst itself.
template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns>
ALWI void pack_untilize_block(uint32_t in, uint32_t rows, uint32_t out, uint32_t block = 0) {
    using namespace sunfleck::device;
    constexpr const char* kName = "pack_untilize_block";
    for (uint32_t row = 0; row < rows; ++row) {
        acquire_dst();
        for (uint32_t tile = 0; tile < kBlockColumns; ++tile) {
            on_one_tile(kName, {Operation::kUntilize}, in, row * kBlockColumns + tile, tile);
            PACK((packer().rows(kName, tile, out, row, kColumns, block * kBlockColumns + tile)));
        }
        release_dst();
    }
}

ALWI void pack_untilize_uninit(uint32_t /*out*/) { sunfleck::device::deselect(); }

}  // namespace ckernel
