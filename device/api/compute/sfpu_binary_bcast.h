// Dst[dst] op= column 0 or row 0 of another Dst tile.
#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

template <BroadcastType kDim>
ALWI void sfpu_bcast_init() {
    MATH((sunfleck::device::math_unit().vector_init(
        kDim == BroadcastType::COL ? "sfpu_bcast_col_init" : "sfpu_bcast_row_init")));
}

template <BroadcastType kDim, EltwiseBinaryType kType, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void sfpu_bcast(uint32_t dst, uint32_t other) {
    using namespace sunfleck::device;
    constexpr bool kOfColumn = kDim == BroadcastType::COL;
    static_assert(kOfColumn || kDim == BroadcastType::ROW, "sfpu_bcast takes COL or ROW");
    VectorCall("sfpu_bcast", kOfColumn ? "sfpu_bcast_col_init" : "sfpu_bcast_row_init",
               kType == EltwiseBinaryType::ELWADD   ? SUNFLECK_ROW(kAdd)
               : kType == EltwiseBinaryType::ELWSUB ? SUNFLECK_ROW(kSub)
                                                    : SUNFLECK_ROW(kScale),
               of_floats<kIs32Bit>())
        .into(dst, dst, other)
        .apply(kOfColumn ? Across::kWithFirstColumn : Across::kWithFirstRow);
}

ALWI void sfpu_bcast_col_init() { sfpu_bcast_init<BroadcastType::COL>(); }
ALWI void sfpu_bcast_row_init() { sfpu_bcast_init<BroadcastType::ROW>(); }

#define SUNFLECK_BROADCAST(NAME, DIM, TYPE)                                            \
    ALWI void NAME##_init() { sfpu_bcast_init<BroadcastType::DIM>(); }                 \
    template <bool kIs32Bit = DST_ACCUM_MODE>                                          \
    ALWI void NAME(uint32_t dst, uint32_t other) {                                     \
        sfpu_bcast<BroadcastType::DIM, EltwiseBinaryType::TYPE, kIs32Bit>(dst, other); \
    }
SUNFLECK_BROADCAST(sfpu_add_bcast_col, COL, ELWADD)
SUNFLECK_BROADCAST(sfpu_sub_bcast_col, COL, ELWSUB)
SUNFLECK_BROADCAST(sfpu_mul_bcast_col, COL, ELWMUL)
SUNFLECK_BROADCAST(sfpu_add_bcast_row, ROW, ELWADD)
SUNFLECK_BROADCAST(sfpu_sub_bcast_row, ROW, ELWSUB)
SUNFLECK_BROADCAST(sfpu_mul_bcast_row, ROW, ELWMUL)
#undef SUNFLECK_BROADCAST

}  // namespace ckernel
