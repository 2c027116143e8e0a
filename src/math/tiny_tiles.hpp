// The compute units work on whole tiles. A tiny tile is the top left corner of one.
#pragma once

#include "math/tile.hpp"

namespace sunfleck::math {

/// Between a page and a whole tile of the same format, whose other cells become zero.
void widen(Format format, TileShape shape, const std::byte* page, std::byte* whole);
void narrow(Format format, TileShape shape, const std::byte* whole, std::byte* page);

/// The same between a whole tile and the tiny tile's rows, which lie `row_bytes` apart. No
/// more than `most_bytes` of a face's row are copied.
void widen_rows(Format format, TileShape shape, const std::byte* rows, size_t row_bytes,
                std::byte* whole, size_t most_bytes = SIZE_MAX);
void narrow_rows(Format format, TileShape shape, const std::byte* whole, std::byte* rows,
                 size_t row_bytes, size_t most_bytes = SIZE_MAX);

}  // namespace sunfleck::math
