// Add, subtract and multiply on the matrix unit, cell by cell.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

// For OP in add, sub and mul:
//   OP_init(a, b, acc_to_dest)        With the flag, add and sub add to Dst. mul always does.
//   OP_tiles(a, b, a_tile, b_tile, dst)
//   OP_reuse_dest_init<R>(in), OP_reuse_dest_tiles<R>(in, tile, dst)
//                                     Dst is the first operand (DEST_TO_SRCA) or the second.
//   OP_tiles_init                     The older spelling of OP_init.
#define SUNFLECK_CELL_BY_CELL(OP, TYPE)                                                            \
    ALWI void OP##_init(uint32_t /*a*/, uint32_t /*b*/, bool acc_to_dest = false,                  \
                        uint32_t /*line*/ = 0) {                                                   \
        using namespace sunfleck::device;                                                          \
        select(#OP "_init", binary_mode(TYPE), acc_to_dest ? kAddToDst : 0U);                      \
    }                                                                                              \
    ALWI void OP##_tiles_init(uint32_t a = 0, uint32_t b = 1, bool acc_to_dest = false) {          \
        OP##_init(a, b, acc_to_dest);                                                              \
    }                                                                                              \
    template <bool kIs32Bit = DST_ACCUM_MODE>                                                      \
    ALWI void OP##_tiles(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile, uint32_t dst) { \
        sunfleck::device::require_width_of_dst<kIs32Bit>();                                        \
        using namespace sunfleck::device;                                                          \
        on_two_tiles(#OP "_tiles", binary_mode(TYPE), a, b, a_tile, b_tile, dst);                  \
    }                                                                                              \
    template <bool kIs32Bit = DST_ACCUM_MODE>                                                      \
    ALWI void OP##_block(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile, uint32_t dst,   \
                         uint32_t tiles) {                                                         \
        sunfleck::device::require_width_of_dst<kIs32Bit>();                                        \
        for (uint32_t tile = 0; tile < tiles; ++tile) {                                            \
            OP##_tiles(a, b, a_tile + tile, b_tile + tile, dst + tile);                            \
        }                                                                                          \
    }                                                                                              \
    template <EltwiseBinaryReuseDestType kReuse>                                                   \
    ALWI void OP##_reuse_dest_init(uint32_t in, uint32_t /*line*/ = 0) {                           \
        binary_dest_reuse_tiles_init<TYPE, kReuse>(in, #OP "_reuse_dest_init");                    \
    }                                                                                              \
    template <EltwiseBinaryReuseDestType kReuse, bool kIs32Bit = DST_ACCUM_MODE>                   \
    ALWI void OP##_reuse_dest_tiles(uint32_t in, uint32_t tile, uint32_t dst) {                    \
        sunfleck::device::require_width_of_dst<kIs32Bit>();                                        \
        binary_dest_reuse_tiles<TYPE, kReuse>(in, tile, dst, #OP "_reuse_dest_tiles");             \
    }

template <EltwiseBinaryType kType, EltwiseBinaryReuseDestType kReuse>
ALWI void binary_dest_reuse_tiles_init(uint32_t /*in*/,
                                       const char* name = "binary_dest_reuse_tiles_init") {
    static_assert(kReuse != EltwiseBinaryReuseDestType::NONE,
                  "say which operand Dst is: DEST_TO_SRCA or DEST_TO_SRCB");
    sunfleck::device::select(name,
                             sunfleck::device::binary_mode(kType, BroadcastType::NONE, kReuse));
}

template <EltwiseBinaryType kType, EltwiseBinaryReuseDestType kReuse>
ALWI void binary_dest_reuse_tiles(uint32_t in, uint32_t tile, uint32_t dst,
                                  const char* name = "binary_dest_reuse_tiles") {
    static_assert(kReuse != EltwiseBinaryReuseDestType::NONE,
                  "say which operand Dst is: DEST_TO_SRCA or DEST_TO_SRCB");
    sunfleck::device::on_one_tile(
        name, sunfleck::device::binary_mode(kType, BroadcastType::NONE, kReuse), in, tile, dst);
}

SUNFLECK_CELL_BY_CELL(add, EltwiseBinaryType::ELWADD)
SUNFLECK_CELL_BY_CELL(sub, EltwiseBinaryType::ELWSUB)
SUNFLECK_CELL_BY_CELL(mul, EltwiseBinaryType::ELWMUL)
#undef SUNFLECK_CELL_BY_CELL

/// Without `kWithUnpack` only math's part, after an init of another of the three operations.
template <bool kWithUnpack, EltwiseBinaryType kType>
ALWI void binary_tiles_init(uint32_t /*a*/, uint32_t /*b*/, bool acc_to_dest = false,
                            uint32_t /*line*/ = 0) {
    using namespace sunfleck::device;
    select("binary_tiles_init", binary_mode(kType), acc_to_dest ? kAddToDst : 0U);
}

/// The older start-up. An operation's own init still has to follow.
ALWI void binary_op_init_common(uint32_t a, uint32_t b, uint32_t out = 16) {
    sunfleck::device::start_up(a, b, out);
}

}  // namespace ckernel
