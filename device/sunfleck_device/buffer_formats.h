// The formats and the tiles of the program's buffers, as constants.
#pragma once

#include "sunfleck_device/data_format.h"
#include "sunfleck_device/kernel.h"

namespace sunfleck::device {

inline constexpr uint8_t kBufferFormats[kBuffers] = {SUNFLECK_BUFFER_FORMATS};

struct TileShape {
    uint8_t face_rows = 16;
    uint8_t faces_down = 2;
    uint8_t faces_across = 2;

    constexpr uint32_t rows() const { return face_rows * faces_down; }
    constexpr uint32_t columns() const { return 16 * faces_across; }
    constexpr uint32_t faces() const { return faces_down * faces_across; }
};

#ifdef SUNFLECK_TILE_SHAPES
inline constexpr TileShape kTileShapes[kBuffers] = {SUNFLECK_TILE_SHAPES};
constexpr TileShape tile_shape_of(uint32_t cb) {
    return cb < kBuffers ? kTileShapes[cb] : TileShape{};
}
#else
constexpr TileShape tile_shape_of(uint32_t /*cb*/) { return {}; }
#endif

constexpr uint32_t tile_bytes(DataFormat format) {
    switch (format) {
        case DataFormat::Float32:
        case DataFormat::Tf32:
        case DataFormat::Int32:
        case DataFormat::UInt32:
            return 4096;
        case DataFormat::Bfp8:
        case DataFormat::Bfp8_b:
            return 1088;
        case DataFormat::Bfp4:
        case DataFormat::Bfp4_b:
            return 576;
        case DataFormat::Bfp2:
        case DataFormat::Bfp2_b:
            return 320;
        case DataFormat::Lf8:
        case DataFormat::Int8:
        case DataFormat::UInt8:
            return 1024;
        default:
            return 2048;
    }
}

/// A block float starts with an exponent for each 16 cells, in whole words of 16 bytes.
constexpr uint32_t tile_bytes(DataFormat format, uint32_t cells) {
    const uint32_t whole = tile_bytes(format);
    const uint32_t exponents = whole % 256;
    return cells == 1024 ? whole
                         : (whole - exponents) * cells / 1024 +
                               (exponents != 0 ? (cells + 255) / 256 * 16 : 0);
}

}  // namespace sunfleck::device

constexpr DataFormat get_dataformat(uint32_t cb) {
    return cb < sunfleck::device::kBuffers
               ? static_cast<DataFormat>(sunfleck::device::kBufferFormats[cb])
               : DataFormat::Invalid;
}
constexpr uint32_t get_tile_hw(uint32_t cb) {
    const auto shape = sunfleck::device::tile_shape_of(cb);
    return shape.rows() * shape.columns();
}
constexpr uint32_t get_tile_size(uint32_t cb) {
    return sunfleck::device::tile_bytes(get_dataformat(cb), get_tile_hw(cb));
}
