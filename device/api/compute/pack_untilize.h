// From tiles to rows, a section of Dst at a time.
#pragma once

#include "api/compute/common.h"

namespace sunfleck::device {

template <uint32_t kBlockColumns, uint32_t kColumns, bool kNarrow = false, uint32_t kRowCells = 0>
constexpr uint32_t kUntilizedRows =
    kColumns | kBlockColumns << kBlockColumnsShift | (kNarrow ? kRowCells << kNarrowRowShift : 0);

}  // namespace sunfleck::device

namespace ckernel {

/// Also gives the packer the format of `out`.
template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns,
          bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_untilize_init(uint32_t /*in*/, uint32_t out, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("pack_untilize_init", {Operation::kUntilize});
    PACK((pack_unit().set_rows(kUntilizedRows<kBlockColumns, kColumns>)));
    pack_reconfig_data_format(out);
}

template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns,
          bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_untilize_init_skip_remap(uint32_t in, uint32_t out, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    pack_untilize_init<kBlockColumns, kColumns>(in, out);
}

template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns, bool kNarrow = false,
          uint32_t kRowCells = 32, bool kDense = false, bool kRemaps = true,
          bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_untilize_dest_init(uint32_t out, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    static_assert(!kDense, "Sunfleck does not model dense rows");
    using namespace sunfleck::device;
    PACK((pack_unit().set_rows(kUntilizedRows<kBlockColumns, kColumns, kNarrow, kRowCells>)));
    pack_reconfig_data_format(out);
}

/// The same as `pack_untilize_block`, for tiles that are in Dst already. With `kNarrow`, only the
/// first `kRowCells` of each of a tile's rows are written.
template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns, bool kDiagonal = false,
          bool kNarrow = false, uint32_t kRowCells = 32, uint32_t kFirstTile = 0,
          bool kDense = false>
ALWI void pack_untilize_dest(uint32_t out, uint32_t rows = 1, uint32_t block = 0,
                             uint32_t first_tile = 0) {
    static_assert(!kDiagonal && !kDense, "Sunfleck does not model diagonal or dense rows");
    static_assert(!kNarrow || (kRowCells != 0 && kRowCells <= 16), "a narrow row lies in one face");
    PACK(for (uint32_t tile = 0; tile < rows * kBlockColumns; ++tile) {
        sunfleck::device::pack_unit().rows(
            "pack_untilize_dest", kFirstTile + first_tile + tile, out, tile / kBlockColumns,
            sunfleck::device::kUntilizedRows<kBlockColumns, kColumns, kNarrow, kRowCells>,
            block * kBlockColumns + tile % kBlockColumns);
    });
}

/// Takes `rows` x kBlockColumns tiles, and writes them as block number `block` of rows that are
/// kColumns tiles wide. It takes and releases Dst itself.
template <uint32_t kBlockColumns = 8, uint32_t kColumns = kBlockColumns,
          bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_untilize_block(uint32_t in, uint32_t rows, uint32_t out, uint32_t block = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    constexpr const char* kName = "pack_untilize_block";
    for (uint32_t row = 0; row < rows; ++row) {
        acquire_dst();
        for (uint32_t tile = 0; tile < kBlockColumns; ++tile) {
            on_one_tile(kName, {Operation::kUntilize}, in, row * kBlockColumns + tile, tile);
            PACK((pack_unit().rows(kName, tile, out, row, kUntilizedRows<kBlockColumns, kColumns>,
                                   block * kBlockColumns + tile)));
        }
        release_dst();
    }
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_untilize_uninit(uint32_t /*out*/) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    sunfleck::device::deselect();
    PACK((sunfleck::device::pack_unit().set_rows(0)));
}

}  // namespace ckernel
