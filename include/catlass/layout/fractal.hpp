// Matrices stored as 512-byte fractals. In a layout's name the small letter is the order inside a
// fractal and the capital the order of the fractals; z is row-major and n column-major.
#pragma once

#include "catlass/layout/extents.hpp"

namespace Catlass::detail {

/// Shape and stride have four entries: rows within a fractal, rows of fractals, columns within a
/// fractal, columns of fractals.
template <class Layout, bool ROWS_INSIDE, bool ROWS_OUTSIDE>
class FractalLayout : public Extents<4> {
public:
    using OrgShape = Coord<2>;

    constexpr FractalLayout() = default;
    constexpr FractalLayout(const OrgShape& original, const Shape& shape, const Stride& stride)
        : Extents(shape, stride), original_(original) {}

    template <class Element>
    static constexpr Layout MakeLayout(Index rows, Index columns) {
        return Packed(rows, columns, C0<Element>);
    }

    /// The size before rounding up to whole fractals.
    constexpr Index orgShape(int i) const { return original_[i]; }
    constexpr Index& orgShape(int i) { return original_[i]; }

    /// The start of the fractal that holds the position.
    constexpr LongIndex GetOffset(const MatrixCoord& at) const {
        return at.row() / shape(0) * stride(1) + at.column() / shape(2) * stride(3);
    }

protected:
    /// Fractals of 16 lines of `line` elements, with no gaps.
    static constexpr Layout Packed(Index rows, Index columns, Index line) {
        const Index high = ROWS_INSIDE ? C0_NUM_PER_FRACTAL : line;
        const Index wide = ROWS_INSIDE ? line : C0_NUM_PER_FRACTAL;
        const Index down = CeilDiv(rows, high);
        const Index across = CeilDiv(columns, wide);
        const LongIndex fractal = LongIndex{high} * wide;
        return Layout(MakeCoord(rows, columns), MakeCoord(high, down, wide, across),
                      MakeCoord(ROWS_INSIDE ? line : 1, ROWS_OUTSIDE ? across * fractal : fractal,
                                ROWS_INSIDE ? 1 : line, ROWS_OUTSIDE ? fractal : down * fractal));
    }

private:
    OrgShape original_;
};

/// zN and nZ: their fractals join into long strips, so that any part is a layout of the same kind.
template <class Layout, bool ROWS_INSIDE>
class StripLayout : public FractalLayout<Layout, ROWS_INSIDE, !ROWS_INSIDE> {
    using Base = FractalLayout<Layout, ROWS_INSIDE, !ROWS_INSIDE>;

public:
    using Base::Base;
    using Base::shape;
    using Base::stride;

    constexpr int64_t GetOffset(const MatrixCoord& at) const {
        return Base::GetOffset(at) + at.row() % shape(0) * stride(0) +
               at.column() % shape(2) * stride(2);
    }
    /// The same strides over a new extent.
    constexpr Layout GetTileLayout(const MatrixCoord& tile) const {
        return Layout(tile,
                      MakeCoord(shape(0), CeilDiv(tile.row(), shape(0)), shape(2),
                                CeilDiv(tile.column(), shape(2))),
                      stride());
    }
    constexpr int64_t Capacity() const {
        return ROWS_INSIDE ? shape(3) * stride(3) : shape(1) * stride(1);
    }
};

}  // namespace Catlass::detail

namespace Catlass::layout {

struct zN : Catlass::detail::StripLayout<zN, true> {
    using StripLayout::StripLayout;

    /// The accumulator's form: 16 x 16 fractals whatever the element.
    static constexpr zN MakeLayoutInL0C(const MatrixCoord& extent) {
        return Packed(extent.row(), extent.column(), C0_NUM_PER_FRACTAL);
    }
};

struct nZ : Catlass::detail::StripLayout<nZ, false> {
    using StripLayout::StripLayout;
};

struct zZ : Catlass::detail::FractalLayout<zZ, true, true> {
    using FractalLayout::FractalLayout;
};

struct nN : Catlass::detail::FractalLayout<nN, false, false> {
    using FractalLayout::FractalLayout;
};

}  // namespace Catlass::layout
