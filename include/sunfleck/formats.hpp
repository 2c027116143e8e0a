// Number formats and the tile layout, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck {

/// The two block floats exist only as tiles.
enum class DType : uint8_t {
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

/// "bfloat16" and so on. An unknown name is a std::invalid_argument that lists the known ones.
SUNFLECK_API DType dtype_named(std::string_view name);
SUNFLECK_API std::string_view name_of(DType dtype);
SUNFLECK_API uint32_t tile_bytes(DType dtype);

namespace formats {

/// Rounds to nearest even; NaN becomes 0x7FC0.
SUNFLECK_API std::vector<uint16_t> bf16_bits(std::span<const float> values);
SUNFLECK_API std::vector<float> bf16_values(std::span<const uint16_t> bits);

/// From a row-major matrix to tiles of 1,024 elements in face order, and back. Rows and columns
/// must be multiples of 32.
SUNFLECK_API void tilize(const void* matrix, size_t rows, size_t columns, size_t element_bytes,
                         void* tiles);
SUNFLECK_API void untilize(const void* tiles, size_t rows, size_t columns, size_t element_bytes,
                           void* matrix);

/// A matrix's pages as the card holds them, and back. The values are typed as in Values. Of tiles,
/// rows and columns must be multiples of 32.
SUNFLECK_API size_t page_bytes(DType dtype, bool tiled, size_t columns);
SUNFLECK_API void to_bytes(const void* values, size_t rows, size_t columns, DType dtype, bool tiled,
                           std::byte* pages);
SUNFLECK_API void from_bytes(const std::byte* pages, size_t rows, size_t columns, DType dtype,
                             bool tiled, void* values);

}  // namespace formats
}  // namespace sunfleck
