// One dimension, for a bias or scales.
#pragma once

#include "catlass/layout/extents.hpp"

namespace Catlass::layout {

struct VectorLayout : Catlass::detail::Extents<1> {
    using TensorCoord = Coord<1>;
    using Extents::Extents;
    constexpr VectorLayout(Index size = 0) : Extents(Shape(size), Stride(1)) {}

    template <class Element>
    static constexpr VectorLayout MakeLayout(Index size) {
        return {size};
    }

    constexpr LongIndex GetOffset(const TensorCoord& at) const { return at[0] * stride(0); }
    constexpr VectorLayout GetTileLayout(const TensorCoord& tile) const { return {tile, stride()}; }
    constexpr LongIndex Capacity() const { return shape(0) * stride(0); }
};

}  // namespace Catlass::layout
