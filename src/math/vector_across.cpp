#include "math/vector_across.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace sunfleck::math {
namespace {

constexpr uint32_t kSignBit = 0x8000'0000;

void copy(const DstTile& from, const DstTile& to, uint8_t integers) {
    apply(VectorFunction::kCopy,
          {.in = {from}, .out = to, .integers_in = integers != 0, .integers_out = integers != 0});
}

DstTile tile_at(const void* cells) {
    return {static_cast<std::byte*>(const_cast<void*>(cells)), DstKind::kFloat32};
}

}  // namespace

CellGrid::CellGrid(const DstTile& tile, uint8_t integers) : integers_(integers) {
    std::array<uint32_t, kTileElements> faces{};
    copy(tile, tile_at(faces.data()), integers);
    for (uint32_t cell = 0; cell < kTileElements; ++cell) {
        rows_[cell / kTileSide][cell % kTileSide] =
            faces[tile_index(cell / kTileSide, cell % kTileSide)];
    }
}

void CellGrid::store(const DstTile& tile) const {
    std::array<uint32_t, kTileElements> faces{};
    for (uint32_t cell = 0; cell < kTileElements; ++cell) {
        faces[tile_index(cell / kTileSide, cell % kTileSide)] =
            rows_[cell / kTileSide][cell % kTileSide];
    }
    copy(tile_at(faces.data()), tile, integers_);
}

DstTile CellGrid::as_tile() const { return tile_at(rows_.data()); }

void CellGrid::combine_with(VectorFunction combine, const CellGrid& other) {
    apply(combine, {.in = {as_tile(), other.as_tile()},
                    .out = as_tile(),
                    .integers_in = integers_ != 0,
                    .integers_out = integers_ != 0,
                    .is_signed = integers_ == static_cast<uint8_t>(Format::kInt32)});
}

void CellGrid::accumulate(Row& totals) {
    for (Row& row : rows_) {
        std::ranges::transform(row, totals, totals.begin(), [](uint32_t cell, uint32_t total) {
            return std::bit_cast<uint32_t>(std::bit_cast<float>(cell) +
                                           std::bit_cast<float>(total));
        });
        row = totals;
    }
}

void CellGrid::reduce_columns(VectorFunction combine) {
    CellGrid partial = *this;
    for (uint32_t distance = kTileSide / 2; distance != 0; distance /= 2) {
        CellGrid lower = partial;
        std::rotate(lower.rows_.begin(), lower.rows_.begin() + distance, lower.rows_.end());
        partial.combine_with(combine, lower);
    }
    rows_[0] = partial.rows_[0];
}

void CellGrid::reduce_rows(VectorFunction combine) {
    transpose();
    reduce_columns(combine);
    transpose();
}

void CellGrid::average() {
    for (uint32_t& cell : rows_[0]) {
        cell = integers_ == 0 ? std::bit_cast<uint32_t>(std::bit_cast<float>(cell) / kTileSide)
               : integers_ == static_cast<uint8_t>(Format::kInt32)
                   ? static_cast<int32_t>(cell) / int32_t{kTileSide}
                   : cell / kTileSide;
    }
}

void CellGrid::repeat_first_row() { rows_.fill(Row(rows_[0])); }

void CellGrid::repeat_first_column() {
    for (Row& row : rows_) {
        row.fill(uint32_t{row[0]});
    }
}

void CellGrid::rotate_pairs() {
    for (Row& row : rows_) {
        for (uint32_t column = 0; column < kTileSide; column += 2) {
            row[column + 1] = std::exchange(row[column], row[column + 1] ^ kSignBit);
        }
    }
}

void CellGrid::transpose() {
    for (uint32_t row = 0; row < kTileSide; ++row) {
        for (uint32_t column = 0; column < row; ++column) {
            std::swap(rows_[row][column], rows_[column][row]);
        }
    }
}

}  // namespace sunfleck::math
