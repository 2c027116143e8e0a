#include "math/tiny_tiles.hpp"

#include <algorithm>
#include <cstring>

namespace sunfleck::math {
namespace {

/// Calls `copy(whole, tiny, bytes)` with the offsets of each piece. With `pitch`, the tiny tile is
/// rows that lie so far apart.
template <class Copy>
void each_piece(Format format, TileShape shape, size_t pitch, Copy copy) {
    const uint32_t exponents = exponent_bytes(format, {});
    const uint32_t bytes = (tile_bytes(format) - exponents) / kFaceRows;
    uint32_t next = 0;
    for (uint32_t down = 0; down < shape.faces_down; ++down) {
        for (uint32_t across = 0; across < shape.faces_across; ++across) {
            for (uint32_t row = 0; row < shape.face_rows; ++row, ++next) {
                const uint32_t place = (down * 2 + across) * kFaceSide + row;
                copy(exponents + place * bytes,
                     pitch != 0 ? (down * shape.face_rows + row) * pitch + across * bytes
                                : exponent_bytes(format, shape) + next * bytes,
                     bytes);
                if (exponents != 0) {
                    copy(place, next, 1);
                }
            }
        }
    }
}

}  // namespace

void widen_rows(Format format, TileShape shape, const std::byte* rows, size_t row_bytes,
                std::byte* whole, size_t most_bytes) {
    std::memset(whole, 0, tile_bytes(format));
    each_piece(format, shape, row_bytes, [&](size_t in_whole, size_t in_tiny, size_t bytes) {
        std::memcpy(whole + in_whole, rows + in_tiny, std::min(bytes, most_bytes));
    });
}

void narrow_rows(Format format, TileShape shape, const std::byte* whole, std::byte* rows,
                 size_t row_bytes, size_t most_bytes) {
    each_piece(format, shape, row_bytes, [&](size_t in_whole, size_t in_tiny, size_t bytes) {
        std::memcpy(rows + in_tiny, whole + in_whole, std::min(bytes, most_bytes));
    });
}

void widen(Format format, TileShape shape, const std::byte* page, std::byte* whole) {
    widen_rows(format, shape, page, 0, whole);
}

void narrow(Format format, TileShape shape, const std::byte* whole, std::byte* page) {
    narrow_rows(format, shape, whole, page, 0);
}

}  // namespace sunfleck::math
