// The shape and strides that every layout holds.
#pragma once

#include "catlass/matrix_coord.hpp"

namespace Catlass::detail {

template <int RANK_>
class Extents {
public:
    static constexpr int RANK = RANK_;
    using Index = uint32_t;
    using LongIndex = int64_t;
    using Shape = Coord<RANK, Index>;
    using Stride = Coord<RANK, LongIndex>;

    constexpr Extents() = default;
    constexpr Extents(const Shape& shape, const Stride& stride) : shape_(shape), stride_(stride) {}

    constexpr Shape shape() const { return shape_; }
    constexpr Stride stride() const { return stride_; }
    constexpr Index shape(int i) const { return shape_[i]; }
    constexpr LongIndex stride(int i) const { return stride_[i]; }
    constexpr Index& shape(int i) { return shape_[i]; }
    constexpr LongIndex& stride(int i) { return stride_[i]; }

private:
    Shape shape_;
    Stride stride_;
};

}  // namespace Catlass::detail
