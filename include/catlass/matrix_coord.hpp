// A position in a matrix, or its size.
#pragma once

#include "catlass/coord.hpp"

namespace Catlass {

template <uint32_t ROW_ = 1, uint32_t COLUMN_ = 1>
struct MatrixShape {
    static constexpr uint32_t ROW = ROW_;
    static constexpr uint32_t COLUMN = COLUMN_;
    static constexpr int64_t COUNT = int64_t{ROW} * COLUMN;

    static constexpr Coord<2> ToCoord() { return MakeCoord(ROW, COLUMN); }
};

struct MatrixCoord : Coord<2> {
    constexpr MatrixCoord() = default;
    constexpr MatrixCoord(int64_t row, int64_t column)
        : Coord(MakeCoord(static_cast<Index>(row), static_cast<Index>(column))) {}
    template <class OtherIndex>
    constexpr MatrixCoord(const Coord<2, OtherIndex>& coord)
        : MatrixCoord(static_cast<int64_t>(coord[0]), static_cast<int64_t>(coord[1])) {}

    constexpr Index& row() { return At(0); }
    constexpr Index& column() { return At(1); }
    constexpr const Index& row() const { return At(0); }
    constexpr const Index& column() const { return At(1); }

    constexpr MatrixCoord operator+(const Coord& other) const { return Coord::operator+(other); }
};

}  // namespace Catlass
