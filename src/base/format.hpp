// The card's number formats, and how a tile lays them out.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sunfleck::math {

/// The values are those of the kernel API's `DataFormat`.
enum class Format : uint8_t {
    kFloat32 = 0,
    kFloat16 = 1,
    kBfloat16 = 5,
    kBfp8b = 6,
    kBfp4b = 7,
    kInt32 = 8,
    kUint16 = 9,
    kUint32 = 24,
    kUint8 = 30,
};

inline constexpr Format kFormats[] = {Format::kFloat32, Format::kFloat16, Format::kBfloat16,
                                      Format::kBfp8b,   Format::kBfp4b,   Format::kInt32,
                                      Format::kUint16,  Format::kUint32,  Format::kUint8};

/// The host's dtype name: "bfloat16", "bfp8_b" and so on.
std::string_view format_name(Format format);

/// The inverse of `format_name`. It also knows "bfloat8_b" and "bfloat4_b".
std::optional<Format> format_named(std::string_view name);

/// The format that a `DataFormat` value stands for, if it is one of ours.
std::optional<Format> format_numbered(uint32_t data_format);

// A tile is four faces, the upper pair first, and each face is stored row by row.
inline constexpr uint32_t kTileSide = 32;
inline constexpr uint32_t kTileElements = kTileSide * kTileSide;
inline constexpr uint32_t kFaceSide = 16;
inline constexpr uint32_t kFaceElements = kFaceSide * kFaceSide;
/// A block-float tile starts with one shared exponent byte for each row of each face.
inline constexpr uint32_t kFaceRows = kTileElements / kFaceSide;

/// A tiny tile has fewer faces, or fewer rows in each.
struct TileShape {
    uint8_t face_rows = kFaceSide;
    uint8_t faces_down = 2;
    uint8_t faces_across = 2;

    constexpr uint32_t rows() const { return face_rows * faces_down; }
    constexpr uint32_t columns() const { return kFaceSide * faces_across; }
    constexpr bool is_whole() const { return rows() * columns() == kTileElements; }
    bool operator==(const TileShape&) const = default;
};

constexpr uint32_t tile_index(uint32_t row, uint32_t column) {
    return (row / kFaceSide * 2 + column / kFaceSide) * kFaceElements +
           row % kFaceSide * kFaceSide + column % kFaceSide;
}

constexpr bool is_block_float(Format format) {
    return format == Format::kBfp8b || format == Format::kBfp4b;
}

constexpr bool is_float(Format format) { return format <= Format::kBfp4b; }

/// 0 for block floats, whose elements cannot be stored one by one.
constexpr uint32_t element_bytes(Format format) {
    switch (format) {
        case Format::kFloat32:
        case Format::kInt32:
        case Format::kUint32:
            return 4;
        case Format::kFloat16:
        case Format::kBfloat16:
        case Format::kUint16:
            return 2;
        case Format::kUint8:
            return 1;
        default:
            return 0;
    }
}

constexpr uint32_t tile_bytes(Format format) {
    if (is_block_float(format)) {
        return kFaceRows + (format == Format::kBfp8b ? kTileElements : kTileElements / 2);
    }
    return element_bytes(format) * kTileElements;
}

/// The shared exponents of a block-float tile fill whole words of 16 bytes.
constexpr uint32_t exponent_bytes(Format format, TileShape shape) {
    const uint32_t face_rows = shape.rows() * shape.faces_across;
    return is_block_float(format) ? (face_rows + 15) / 16 * 16 : 0;
}

constexpr uint32_t tile_bytes(Format format, TileShape shape) {
    const uint32_t row_bytes = (tile_bytes(format) - exponent_bytes(format, {})) / kFaceRows;
    return exponent_bytes(format, shape) + shape.rows() * shape.faces_across * row_bytes;
}

/// Rounds to nearest even. Every NaN becomes 0x7FC0.
constexpr uint16_t bf16_bits(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U) {
        return 0x7FC0;
    }
    return static_cast<uint16_t>((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
}

constexpr float bf16_value(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// IEEE half precision, rounded to nearest even. A NaN becomes 0x7E00 with its sign.
constexpr uint16_t half_bits(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7FFFFFFFU;
    uint32_t half = 0;
    if (magnitude >= 0x47800000U) {
        half = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
    } else if (magnitude < 0x38800000U) {
        // Next to 0.5, a float's last place is that of a denormal half.
        half = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    } else {
        half = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1U)) >> 13;
    }
    return static_cast<uint16_t>(half | (bits >> 16 & 0x8000U));
}

constexpr float half_value(uint16_t bits) {
    const uint32_t magnitude = bits & 0x7FFFU;
    const uint32_t rebias = magnitude >= 0x7C00U ? 0x70000000U : 0x38000000U;
    const float value = magnitude < 0x400U ? static_cast<float>(magnitude) * 0x1p-24F
                                           : std::bit_cast<float>((magnitude << 13) + rebias);
    return (bits & 0x8000U) != 0 ? -value : value;
}

}  // namespace sunfleck::math
