// The layouts that only the host has.
#pragma once

#include "catlass/layout/extents.hpp"

namespace Catlass::layout {

/// A matrix with any two strides, zero and negative ones included.
struct Strided : Catlass::detail::Extents<2> {
    using Extents::Extents;
    constexpr Strided(Index rows = 0, Index columns = 0) : Strided(rows, columns, columns, 1) {}
    constexpr Strided(Index rows, Index columns, LongIndex rowStride, LongIndex columnStride)
        : Extents(MakeCoord(rows, columns), MakeCoord(rowStride, columnStride)) {}

    template <class Element>
    static constexpr Strided MakeLayout(Index rows, Index columns) {
        return {rows, columns};
    }

    constexpr LongIndex GetOffset(const MatrixCoord& at) const {
        return at.row() * stride(0) + at.column() * stride(1);
    }
    constexpr Strided GetTileLayout(const MatrixCoord& tile) const { return {tile, stride()}; }
};

/// A tile in the order that the processor's micro-kernels read. Only its extent is portable.
struct Packed {
    MatrixCoord extent;

    constexpr uint32_t shape(int i) const { return extent[i]; }
};

}  // namespace Catlass::layout
