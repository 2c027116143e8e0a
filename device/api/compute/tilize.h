// From rows to tiles.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tilize_init(uint32_t /*in*/, uint32_t tiles, uint32_t /*out*/, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("tilize_init", {Operation::kTilize}, tiles * kTilesInARow);
    PACK((pack_unit().set_rows(0)));
}

/// Makes `tiles` tiles of the 32 rows that start at page `in_page`, and writes them to the reserved
/// pages from `out_page` on. It takes and releases Dst itself.
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tilize_block(uint32_t in, uint32_t tiles, uint32_t out, uint32_t in_page = 0,
                       uint32_t out_page = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        acquire_dst();
        UNPACK((unpacker().rows("tilize_block", in, in_page, tiles, tile)));
        MATH((math_unit().matrix("tilize_block", {Operation::kTilize}, 0)));
        PACK((pack_unit().tile("tilize_block", 0, out, out_page + tile)));
        release_dst();
    }
}

ALWI void tilize_uninit(uint32_t /*in*/, uint32_t /*out*/) { sunfleck::device::deselect(); }

// Pooling: rows go straight into a reduction. With the first flag, the rows that a tiny tile lacks
// count as minus infinity, and else as zero.
#if defined(REDUCE_OP) && defined(REDUCE_DIM)
template <bool... kFlags>
ALWI void llk_unpack_tilizeA_B_init(uint32_t /*in*/, uint32_t /*scaler*/, uint32_t tiles) {
    using namespace sunfleck::device;
    unpacker().init("tilizeA_B_reduce_init", reduce_mode(REDUCE_OP, REDUCE_DIM),
                    tiles * kTilesInARow, {});
}
template <bool... kFlags>
ALWI void tilizeA_B_reduce_init(uint32_t in, uint32_t scaler, uint32_t tiles) {
    UNPACK((llk_unpack_tilizeA_B_init(in, scaler, tiles)));
    MATH((sunfleck::device::math_unit().init()));
}
#endif

template <bool kPadsWithLeast = true, uint32_t kReloadsScaler = true, bool kZeroesTile = false,
          bool kPadsWithZeros = false>
ALWI void unpack_tilizeA_B_block(uint32_t in, uint32_t scaler, uint32_t tiles,
                                 uint32_t scaler_tile) {
    static_assert(kReloadsScaler && !kZeroesTile,
                  "Sunfleck models unpack_tilizeA_B_block only as pooling calls it");
    UNPACK(for (uint32_t tile = 0; tile < tiles; ++tile) {
        sunfleck::device::unpacker().rows_to_reduce(
            in, tiles, tile, kPadsWithLeast ? 0xFF80'0000 : 0, scaler, scaler_tile);
    });
}

ALWI void unpack_tilizeA_B_uninit(uint32_t /*in*/) { sunfleck::device::deselect(); }

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_init(uint32_t in, uint32_t tiles, uint32_t out, uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    tilize_init(in, tiles, out);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tilize_init_short_with_dt(uint32_t old, uint32_t in, uint32_t tiles, uint32_t out) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    reconfig_data_format_srca(old, in);
    tilize_init(in, tiles, out);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_init_with_dt(uint32_t in, uint32_t tiles, uint32_t out) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    reconfig_data_format(in, in);
    tilize_init(in, tiles, out);
}
// What these two leave out on the card is a setting of Dst's rows that no other call here needs.
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_init_skip_remap(uint32_t in, uint32_t tiles, uint32_t out,
                                      uint32_t /*line*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    fast_tilize_init(in, tiles, out);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_init_with_dt_skip_remap(uint32_t in, uint32_t tiles, uint32_t out) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    fast_tilize_init_with_dt(in, tiles, out);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_block(uint32_t in, uint32_t tiles, uint32_t out, uint32_t in_page = 0,
                            uint32_t out_page = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    tilize_block(in, tiles, out, in_page, out_page);
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void fast_tilize_uninit(uint32_t in, uint32_t out, uint32_t /*tiles*/ = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    tilize_uninit(in, out);
}

}  // namespace ckernel
