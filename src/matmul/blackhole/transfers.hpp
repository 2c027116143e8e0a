// Moves the caller's matrices, with any strides, to and from tiles in the card's DRAM.
#pragma once

#include "matmul/request.hpp"
#include "sunfleck/blackhole_matmul.hpp"

namespace sunfleck::grid_matmul {

/// `shape` is a matrix's or a vector's, and not empty. `element` is one of the three float types.
/// It converts 32 rows at a time, so it makes no second copy of the whole.
blackhole::TiledMatrix upload(Session& session, const products::Matrix& values,
                              ArrayElement element, const Shape& shape, DType format);

/// `out` holds float32.
void download(const blackhole::TiledMatrix& matrix, const products::Matrix& out);

}  // namespace sunfleck::grid_matmul
