#include "math/host_codec.hpp"

#include <stdexcept>
#include <string>

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::encode_row) encode_row)
SUNFLECK_FOR_EACH_ISA(decltype(math::decode_row) decode_row)
SUNFLECK_FOR_EACH_ISA(decltype(math::encode_tile) encode_tile)
SUNFLECK_FOR_EACH_ISA(decltype(math::decode_tile) decode_tile)

namespace {

void require_rows(Format format) {
    if (is_block_float(format)) {
        throw std::invalid_argument(std::string(format_name(format)) +
                                    " exists only as tiles: use the tile layout");
    }
}

}  // namespace

void encode_row(Format format, const void* values, size_t count, std::byte* out) {
    require_rows(format);
    SUNFLECK_FOR_ISA(active_isa(), encode_row)(format, values, count, out);
}

void decode_row(Format format, const std::byte* in, size_t count, void* values) {
    require_rows(format);
    SUNFLECK_FOR_ISA(active_isa(), decode_row)(format, in, count, values);
}

void encode_tile(Format format, const void* values, size_t row_stride_elements, std::byte* page) {
    SUNFLECK_FOR_ISA(active_isa(), encode_tile)(format, values, row_stride_elements, page);
}

void decode_tile(Format format, const std::byte* page, void* values, size_t row_stride_elements) {
    SUNFLECK_FOR_ISA(active_isa(), decode_tile)(format, page, values, row_stride_elements);
}

}  // namespace sunfleck::math
