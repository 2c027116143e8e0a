#include "sunfleck/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "base/format.hpp"
#include "host/format_conversions.hpp"
#include "math/host_codec.hpp"
#include "sunfleck_device/data_format.h"

namespace sunfleck {
namespace {

struct SameFormat {
    math::Format format;
    DType dtype;
    DataFormat data_format;
};

constexpr SameFormat kSameFormats[] = {
    {math::Format::kFloat32, DType::kFloat32, DataFormat::Float32},
    {math::Format::kFloat16, DType::kFloat16, DataFormat::Float16},
    {math::Format::kBfloat16, DType::kBfloat16, DataFormat::Float16_b},
    {math::Format::kBfp8b, DType::kBfp8b, DataFormat::Bfp8_b},
    {math::Format::kBfp4b, DType::kBfp4b, DataFormat::Bfp4_b},
    {math::Format::kInt32, DType::kInt32, DataFormat::Int32},
    {math::Format::kUint16, DType::kUint16, DataFormat::UInt16},
    {math::Format::kUint32, DType::kUint32, DataFormat::UInt32},
    {math::Format::kUint8, DType::kUint8, DataFormat::UInt8},
};
static_assert(std::ranges::equal(kSameFormats, math::kFormats, {}, &SameFormat::format),
              "every math::Format needs a DType and a DataFormat");
static_assert(std::ranges::all_of(kSameFormats,
                                  [](const SameFormat& same) {
                                      return dtype_of(same.format) == same.dtype &&
                                             static_cast<int>(same.format) ==
                                                 static_cast<int>(same.data_format);
                                  }),
              "a format has the same number in all three enumerations");

/// Calls `visit(matrix_offset, tiles_offset, bytes)` for each row of each face.
template <class Visit>
void for_each_face_row(size_t rows, size_t columns, size_t element_bytes, Visit visit) {
    using namespace math;
    if (rows % kTileSide != 0 || columns % kTileSide != 0) {
        throw std::invalid_argument(
            fmt::format("{} x {} is not a whole number of 32 x 32 tiles", rows, columns));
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

math::Format format_of(DType dtype) {
    const auto number = static_cast<uint32_t>(dtype);
    if (const std::optional<math::Format> format = math::format_numbered(number)) {
        return *format;
    }
    throw std::invalid_argument(
        fmt::format("{} is not the number of a DType; use one of its enumerators", number));
}

DType dtype_named(std::string_view name) {
    if (const std::optional<math::Format> format = math::format_named(name)) {
        return dtype_of(*format);
    }
    const bool on_the_card = name == "bfp2_b" || name == "bfp8" || name == "bfp4" || name == "bfp2";
    std::string message =
        fmt::format("dtype '{}' is {}; use one of", name, on_the_card ? "not modelled" : "unknown");
    for (const math::Format format : math::kFormats) {
        message += fmt::format(" {}", math::format_name(format));
    }
    throw std::invalid_argument(message);
}

std::string_view name_of(DType dtype) { return math::format_name(format_of(dtype)); }

uint32_t tile_bytes(DType dtype) { return math::tile_bytes(format_of(dtype)); }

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

namespace sunfleck::formats {
namespace {

/// Calls `visit(page's offset, first value's offset)` for each page.
template <class Visit>
void for_each_page_of(size_t rows, size_t columns, DType dtype, bool tiled, Visit visit) {
    const size_t height = tiled ? math::kTileSide : 1;
    const size_t width = tiled ? math::kTileSide : columns;
    if (columns == 0 || rows % height != 0 || columns % width != 0) {
        throw std::invalid_argument(
            fmt::format("{} x {} values are not whole pages", rows, columns));
    }
    const size_t bytes = page_bytes(dtype, tiled, columns);
    size_t page = 0;
    for (size_t row = 0; row < rows; row += height) {
        for (size_t column = 0; column < columns; column += width) {
            visit(page++ * bytes, (row * columns + column) * math::value_bytes(format_of(dtype)));
        }
    }
}

}  // namespace

size_t page_bytes(DType dtype, bool tiled, size_t columns) {
    if (!tiled && math::is_block_float(format_of(dtype))) {
        throw std::invalid_argument(std::string(name_of(dtype)) +
                                    " exists only in the tile layout");
    }
    return tiled ? tile_bytes(dtype) : columns * math::element_bytes(format_of(dtype));
}

void to_bytes(const void* values, size_t rows, size_t columns, DType dtype, bool tiled,
              std::byte* pages) {
    for_each_page_of(rows, columns, dtype, tiled, [&](size_t page, size_t value) {
        (tiled ? math::encode_tile : math::encode_row)(
            format_of(dtype), static_cast<const std::byte*>(values) + value, columns, pages + page);
    });
}

void from_bytes(const std::byte* pages, size_t rows, size_t columns, DType dtype, bool tiled,
                void* values) {
    for_each_page_of(rows, columns, dtype, tiled, [&](size_t page, size_t value) {
        std::byte* const first = static_cast<std::byte*>(values) + value;
        tiled ? math::decode_tile(format_of(dtype), pages + page, first, columns)
              : math::decode_row(format_of(dtype), pages + page, columns, first);
    });
}

}  // namespace sunfleck::formats
