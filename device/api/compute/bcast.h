// Operations that repeat a row, a column or one cell of their second operand.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <EltwiseBinaryType kType, BroadcastType kDim>
ALWI void bcast_init(uint32_t /*a*/, uint32_t /*b*/, uint32_t /*line*/ = 0) {
    sunfleck::device::select("bcast_init", sunfleck::device::binary_mode(kType, kDim));
}

// For OP in add, sub and mul, and DIM in rows (B[row, c]), cols (B[r, 0]) and scalar (B[0, 0]):
//   OP_bcast_DIM_init(a, b)           Older: OP_bcast_DIM_init_short.
//   OP_tiles_bcast_DIM(a, b, a_tile, b_tile, dst, row = 0), or OP_tiles_bcast<Dim>(the same)
#define SUNFLECK_BROADCAST(OP, TYPE, DIM, KIND)                                                    \
    ALWI void OP##_bcast_##DIM##_init(uint32_t /*a*/, uint32_t /*b*/, uint32_t /*line*/ = 0) {     \
        using namespace sunfleck::device;                                                          \
        select(#OP "_bcast_" #DIM "_init", binary_mode(TYPE, KIND));                               \
    }                                                                                              \
    ALWI void OP##_bcast_##DIM##_init_short(uint32_t a = 0, uint32_t b = 1) {                      \
        OP##_bcast_##DIM##_init(a, b);                                                             \
    }                                                                                              \
    template <bool kIs32Bit = DST_ACCUM_MODE>                                                      \
    ALWI void OP##_tiles_bcast_##DIM(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,     \
                                     uint32_t dst, uint32_t row = 0) {                             \
        sunfleck::device::require_width_of_dst<kIs32Bit>();                                        \
        using namespace sunfleck::device;                                                          \
        on_two_tiles(#OP "_tiles_bcast_" #DIM, binary_mode(TYPE, KIND), a, b, a_tile, b_tile, dst, \
                     row);                                                                         \
    }
#define SUNFLECK_BROADCASTS(OP, TYPE)                                                              \
    SUNFLECK_BROADCAST(OP, TYPE, rows, BroadcastType::ROW)                                         \
    SUNFLECK_BROADCAST(OP, TYPE, cols, BroadcastType::COL)                                         \
    SUNFLECK_BROADCAST(OP, TYPE, scalar, BroadcastType::SCALAR)                                    \
    template <BroadcastType kDim, bool kIs32Bit = DST_ACCUM_MODE>                                  \
    ALWI void OP##_tiles_bcast(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,           \
                               uint32_t dst, uint32_t row = 0) {                                   \
        sunfleck::device::require_width_of_dst<kIs32Bit>();                                        \
        using namespace sunfleck::device;                                                          \
        on_two_tiles(#OP "_tiles_bcast", binary_mode(TYPE, kDim), a, b, a_tile, b_tile, dst, row); \
    }

SUNFLECK_BROADCASTS(add, EltwiseBinaryType::ELWADD)
SUNFLECK_BROADCASTS(sub, EltwiseBinaryType::ELWSUB)
SUNFLECK_BROADCASTS(mul, EltwiseBinaryType::ELWMUL)
#undef SUNFLECK_BROADCASTS
#undef SUNFLECK_BROADCAST

template <EltwiseBinaryType kType, BroadcastType kDim, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void any_tiles_bcast(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile, uint32_t dst,
                          uint32_t row = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    on_two_tiles("any_tiles_bcast", binary_mode(kType, kDim), a, b, a_tile, b_tile, dst, row);
}

template <BroadcastType kDim, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void unary_bcast_init(uint32_t /*in*/) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    select("unary_bcast_init", {Operation::kCopy, static_cast<uint8_t>(kDim)});
}
template <BroadcastType kDim>
ALWI void unary_bcast_uninit(uint32_t /*in*/) {
    sunfleck::device::deselect();
}

/// The older, full init: it also sets the formats.
template <BroadcastType kDim, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void unary_bcast_init(uint32_t in, uint32_t out) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    start_up(in, in, out);
    select("unary_bcast_init", {Operation::kCopy, static_cast<uint8_t>(kDim)});
}

template <BroadcastType kDim, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void unary_bcast(uint32_t in, uint32_t tile, uint32_t dst) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    on_one_tile("unary_bcast", {Operation::kCopy, static_cast<uint8_t>(kDim)}, in, tile, dst);
}

// Older spellings.

template <EltwiseBinaryType kType, BroadcastType kDim>
ALWI void init_bcast(uint32_t a, uint32_t b, uint32_t out = 16) {
    sunfleck::device::start_up(a, b, out);
    bcast_init<kType, kDim>(a, b);
}
template <EltwiseBinaryType kType, BroadcastType kDim>
ALWI void bcast_init_short(uint32_t a, uint32_t b) {
    bcast_init<kType, kDim>(a, b);
}
ALWI void mul_tiles_bcast_scalar_init_short(uint32_t a = 0, uint32_t b = 1) {
    mul_bcast_scalar_init(a, b);
}
ALWI void sub_tiles_bcast_scalar_init_short(uint32_t a = 0, uint32_t b = 1) {
    sub_bcast_scalar_init(a, b);
}

}  // namespace ckernel
