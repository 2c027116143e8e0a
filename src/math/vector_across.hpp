// The vector unit's functions in which a cell depends on other places of a tile.
#pragma once

#include <array>

#include "math/vector_unit.hpp"

namespace sunfleck::math {

/// A tile's cells as float32 or as integers, row by row, with what can be done across them.
/// `combine` is a function of two tiles, such as kAdd or kMaxInt.
class CellGrid {
public:
    using Row = std::array<uint32_t, kTileSide>;

    /// `integers` is the DataFormat, or 0 for floats.
    CellGrid(const DstTile& tile, uint8_t integers);
    /// Floats are truncated.
    void store(const DstTile& tile) const;

    /// Each row becomes the sum of `totals` and all rows down to it; `totals` the last of those.
    void accumulate(Row& totals);
    /// The results replace row 0, or column 0.
    void reduce_columns(VectorFunction combine);
    void reduce_rows(VectorFunction combine);
    void combine_with(VectorFunction combine, const CellGrid& other);
    /// Divides row 0 by the number of rows.
    void average();
    void repeat_first_row();
    void repeat_first_column();
    /// Multiplies by i, where each pair of columns is a complex number.
    void rotate_pairs();

private:
    void transpose();
    DstTile as_tile() const;

    std::array<Row, kTileSide> rows_{};
    uint8_t integers_;
};

}  // namespace sunfleck::math
