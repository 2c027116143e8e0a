// Products of tiles. in0 goes through SrcB and in1 through SrcA.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// With `transpose`, each tile of in1 is transposed.
ALWI void matmul_init(uint32_t /*in0*/, uint32_t /*in1*/, uint32_t transpose = 0,
                      uint32_t /*line*/ = 0) {
    using namespace sunfleck::device;
    select("matmul_init", {Operation::kMatmul}, transpose_flags(transpose != 0, transpose != 0));
}

/// Dst[dst] += in0[tile0] x in1[tile1]
ALWI void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                       uint32_t transpose = 0) {
    using namespace sunfleck::device;
    UNPACK((unpacker().matmul("matmul_tiles", in0, tile0, in1, tile1, {}, 1, transpose != 0)));
    MATH((math_unit().matrix("matmul_tiles", {Operation::kMatmul}, dst)));
}

ALWI void matmul_block_init(uint32_t /*in0*/, uint32_t /*in1*/, uint32_t transpose = 0,
                            uint32_t ct = 1, uint32_t rt = 1, uint32_t kt = 1,
                            uint32_t /*line*/ = 0) {
    using namespace sunfleck::device;
    select("matmul_block_init", {Operation::kMatmul},
           transpose_flags(transpose != 0, transpose != 0) | kt * kTilesInARow, {rt, ct});
}

/// Dst[dst + r * ct + c] += in0[tile0 + r * kt] x in1[tile1 + c], for r < rt and c < ct. This is
/// one step along the inner dimension: `kt` is only a stride.
ALWI void matmul_block(uint32_t in0, uint32_t in1, uint32_t tile0, uint32_t tile1, uint32_t dst,
                       uint32_t transpose, uint32_t ct, uint32_t rt, uint32_t kt,
                       uint32_t /*line*/ = 0) {
    using namespace sunfleck::device;
    UNPACK(
        (unpacker().matmul("matmul_block", in0, tile0, in1, tile1, {rt, ct}, kt, transpose != 0)));
    MATH((math_unit().matrix("matmul_block", {Operation::kMatmul}, dst)));
}

ALWI void mm_uninit(uint32_t /*in0*/, uint32_t /*in1*/) { sunfleck::device::deselect(); }

// Older spellings. mm_init and mm_block_init do the start-up as well.

ALWI void mm_init(uint32_t in0 = 0, uint32_t in1 = 1, uint32_t out = 16, uint32_t transpose = 0) {
    sunfleck::device::start_up(in1, in0, out);
    matmul_init(in0, in1, transpose);
}
ALWI void mm_init_short(uint32_t in0 = 0, uint32_t in1 = 1, uint32_t transpose = 0) {
    matmul_init(in0, in1, transpose);
}
ALWI void mm_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old_in1,
                                uint32_t transpose = 0) {
    reconfig_data_format_srca(old_in1, in1);
    matmul_init(in0, in1, transpose);
}
ALWI void mm_block_init(uint32_t in0, uint32_t in1, uint32_t out, uint32_t transpose = 0,
                        uint32_t ct = 1, uint32_t rt = 1, uint32_t kt = 1) {
    sunfleck::device::start_up(in1, in0, out);
    matmul_block_init(in0, in1, transpose, ct, rt, kt);
}
ALWI void mm_block_init_short(uint32_t in0, uint32_t in1, uint32_t transpose = 0, uint32_t ct = 1,
                              uint32_t rt = 1, uint32_t kt = 1) {
    matmul_block_init(in0, in1, transpose, ct, rt, kt);
}
ALWI void mm_block_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old_in1,
                                      uint32_t transpose = 0, uint32_t ct = 1, uint32_t rt = 1,
                                      uint32_t kt = 1) {
    reconfig_data_format_srca(old_in1, in1);
    matmul_block_init(in0, in1, transpose, ct, rt, kt);
}

}  // namespace ckernel
