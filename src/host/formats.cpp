#include "sunfleck/formats.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "base/format.hpp"

namespace sunfleck {
namespace {

/// Calls `visit(matrix_offset, tiles_offset, bytes)` for each row of each face.
template <class Visit>
void for_each_face_row(size_t rows, size_t columns, size_t element_bytes, Visit visit) {
    using namespace math;
    if (rows % kTileSide != 0 || columns % kTileSide != 0) {
        throw std::invalid_argument(std::to_string(rows) + " x " + std::to_string(columns) +
                                    " is not a whole number of 32 x 32 tiles");
    }
    for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; column += kFaceSide) {
            const size_t tile = row / kTileSide * (columns / kTileSide) + column / kTileSide;
            const size_t place =
                tile * kTileElements + tile_index(row % kTileSide, column % kTileSide);
            visit((row * columns + column) * element_bytes, place * element_bytes,
                  kFaceSide * element_bytes);
        }
    }
}

}  // namespace

DType dtype_named(std::string_view name) {
    if (const std::optional<math::Format> format = math::format_named(name)) {
        return static_cast<DType>(*format);
    }
    const bool on_the_card = name == "bfp2_b" || name == "bfp8" || name == "bfp4" || name == "bfp2";
    std::string message =
        "dtype '" + std::string(name) +
        (on_the_card ? "' is not modelled; use one of" : "' is unknown; use one of");
    for (const math::Format format : math::kFormats) {
        message += " " + std::string(math::format_name(format));
    }
    throw std::invalid_argument(message);
}

std::string_view name_of(DType dtype) {
    return math::format_name(static_cast<math::Format>(dtype));
}

uint32_t tile_bytes(DType dtype) { return math::tile_bytes(static_cast<math::Format>(dtype)); }

namespace formats {

std::vector<uint16_t> bf16_bits(std::span<const float> values) {
    std::vector<uint16_t> bits(values.size());
    std::transform(values.begin(), values.end(), bits.begin(), math::bf16_bits);
    return bits;
}

std::vector<float> bf16_values(std::span<const uint16_t> bits) {
    std::vector<float> values(bits.size());
    std::transform(bits.begin(), bits.end(), values.begin(), math::bf16_value);
    return values;
}

void tilize(const void* matrix, size_t rows, size_t columns, size_t element_bytes, void* tiles) {
    for_each_face_row(rows, columns, element_bytes, [&](size_t from, size_t to, size_t bytes) {
        std::memcpy(static_cast<char*>(tiles) + to, static_cast<const char*>(matrix) + from, bytes);
    });
}

void untilize(const void* tiles, size_t rows, size_t columns, size_t element_bytes, void* matrix) {
    for_each_face_row(rows, columns, element_bytes, [&](size_t to, size_t from, size_t bytes) {
        std::memcpy(static_cast<char*>(matrix) + to, static_cast<const char*>(tiles) + from, bytes);
    });
}

}  // namespace formats
}  // namespace sunfleck
