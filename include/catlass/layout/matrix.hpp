// Plain matrices, with any leading dimension.
#pragma once

#include "catlass/layout/extents.hpp"

namespace Catlass::detail {

/// MAJOR is the dimension that the leading dimension steps along: 0 for rows, 1 for columns.
template <class Layout, int MAJOR>
struct DenseLayout : Extents<2> {
    using Extents::Extents;
    constexpr DenseLayout(Index rows = 0, Index columns = 0)
        : DenseLayout(rows, columns, MAJOR == 0 ? columns : rows) {}
    constexpr DenseLayout(Index rows, Index columns, LongIndex leading)
        : Extents(MakeCoord(rows, columns),
                  MAJOR == 0 ? MakeCoord(leading, 1) : MakeCoord(1, leading)) {}

    template <class Element>
    static constexpr Layout MakeLayout(Index rows, Index columns) {
        return Layout(rows, columns);
    }

    constexpr LongIndex GetOffset(const MatrixCoord& at) const {
        return at.row() * stride(0) + at.column() * stride(1);
    }
    /// The same strides over a new extent.
    constexpr Layout GetTileLayout(const MatrixCoord& tile) const { return Layout(tile, stride()); }
    constexpr LongIndex Capacity() const { return shape(MAJOR) * stride(MAJOR); }
};

}  // namespace Catlass::detail

namespace Catlass::layout {

struct RowMajor : Catlass::detail::DenseLayout<RowMajor, 0> {
    using DenseLayout::DenseLayout;
};

struct ColumnMajor : Catlass::detail::DenseLayout<ColumnMajor, 1> {
    using DenseLayout::DenseLayout;
};

}  // namespace Catlass::layout
