// The host's side of a tensor: values to the bytes that the card stores, and back.
//
// Values are `float` for the float formats, and the format's own integer type otherwise. Encoding
// rounds to nearest even, as the vendor's host library does; the card's packer rounds otherwise.
// No pointer needs any alignment.
#pragma once

#include <cstddef>

#include "base/format.hpp"

namespace sunfleck::math {

/// The size of one host value of that format.
constexpr size_t value_bytes(Format format) {
    return is_float(format) ? sizeof(float) : element_bytes(format);
}

/// `count` consecutive elements. Block floats exist only as tiles: std::invalid_argument.
void encode_row(Format format, const void* values, size_t count, std::byte* out);
void decode_row(Format format, const std::byte* in, size_t count, void* values);

/// One whole tile, whose 32 rows lie `row_stride_elements` apart among the values.
void encode_tile(Format format, const void* values, size_t row_stride_elements, std::byte* page);
void decode_tile(Format format, const std::byte* page, void* values, size_t row_stride_elements);

}  // namespace sunfleck::math
