// The calls of compute_kernel_api.h in which a cell depends on other places of its tile.
#pragma once

#include "sunfleck_device/vector_call.h"

namespace ckernel {

SUNFLECK_INIT(sfpu_reduce_init)
SUNFLECK_INIT(sfpu_add_top_row_init)
SUNFLECK_INIT(alt_complex_rotate90_tile_init)

constexpr bool sfpu_reduce_format_supported(DataFormat format) {
    return format == DataFormat::Float32 || format == DataFormat::Float16_b ||
           format == DataFormat::Int32 || format == DataFormat::UInt32 ||
           format == DataFormat::UInt16;
}

/// Leaves each column's result in row 0. For REDUCE_ROW, Dst holds `rows` x `columns` tiles, and
/// the results go to column 0 of the first tile of each row.
template <PoolType kPool, DataFormat kFormat, ReduceDim kDim = ReduceDim::REDUCE_COL,
          bool kIs32Bit = DST_ACCUM_MODE>
ALWI void sfpu_reduce(uint32_t dst, uint32_t columns = 1, uint32_t rows = 1) {
    using namespace sunfleck::device;
    constexpr bool kOfRows = kDim == ReduceDim::REDUCE_ROW;
    constexpr bool kIntegers = integer_format(kFormat) != 0;
    static_assert(sfpu_reduce_format_supported(kFormat), "sfpu_reduce does not take this format");
    static_assert(kOfRows ? kPool != PoolType::AVG : kDim == ReduceDim::REDUCE_COL,
                  "sfpu_reduce takes REDUCE_COL, or REDUCE_ROW with SUM, MAX or MIN");
    if (!kOfRows && columns * rows != 1) {
        fail("dst-index", {"sfpu_reduce takes the columns of one tile at a time"});
    }
    const VectorFunction* const combine =
        kPool == PoolType::MAX   ? (kIntegers ? SUNFLECK_ROW(kMaxInt) : SUNFLECK_ROW(kMax))
        : kPool == PoolType::MIN ? (kIntegers ? SUNFLECK_ROW(kMinInt) : SUNFLECK_ROW(kMin))
                                 : (kIntegers ? SUNFLECK_ROW(kAddInt) : SUNFLECK_ROW(kAdd));
    for (uint32_t row = 0; row < rows; ++row) {
        VectorCall("sfpu_reduce", "sfpu_reduce_init", combine, of_format<kFormat, kIs32Bit>())
            .in_place(dst + row * columns)
            .with(columns)
            .apply(kOfRows                  ? Across::kEachRow
                   : kPool == PoolType::AVG ? Across::kMeanOfEachColumn
                                            : Across::kEachColumn);
    }
}

/// Adds rows 0 to 3.
template <DataFormat kFormat>
ALWI void sfpu_add_top_row(uint32_t first, uint32_t second, uint32_t out) {
    using namespace sunfleck::device;
    MATH((math_unit().set_vector_settings(kNotGiven, kNotGiven, 2)));
    VectorCall("sfpu_add_top_row", "sfpu_add_top_row_init",
               integer_format(kFormat) != 0 ? SUNFLECK_ROW(kAddInt) : SUNFLECK_ROW(kAdd),
               of_format<kFormat>())
        .into(out, first, second)
        .on(VectorMode::R)
        .apply();
}

ALWI void alt_complex_rotate90_tile(uint32_t dst) {
    SUNFLECK_CALL(alt_complex_rotate90_tile, alt_complex_rotate90_tile_init, kCopy, of_floats())
        .in_place(dst)
        .apply(sunfleck::device::Across::kRotatePairs);
}

}  // namespace ckernel
