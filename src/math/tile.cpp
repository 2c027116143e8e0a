#include "math/tile.hpp"

#include <cstring>

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::unpack) unpack)
SUNFLECK_FOR_EACH_ISA(decltype(math::transpose) transpose)
SUNFLECK_FOR_EACH_ISA(decltype(math::broadcast) broadcast)
SUNFLECK_FOR_EACH_ISA(decltype(math::copy) copy)
SUNFLECK_FOR_EACH_ISA(decltype(math::add) add)
SUNFLECK_FOR_EACH_ISA(decltype(math::multiply) multiply)
SUNFLECK_FOR_EACH_ISA(decltype(math::matmul) matmul)
SUNFLECK_FOR_EACH_ISA(decltype(math::reduce_sum) reduce_sum)
SUNFLECK_FOR_EACH_ISA(decltype(math::reduce_max) reduce_max)
SUNFLECK_FOR_EACH_ISA(decltype(math::pack) pack)

Source unpack(Format format, const std::byte* page, DstKind kind, TileSpace& space) {
    if (format == Format::kBfloat16) {
        return {page, false};
    }
    return SUNFLECK_FOR_ISA(active_isa(), unpack)(format, page, kind, space);
}

Source transpose(Source tile, bool faces, bool within_faces, TileSpace& space) {
    return SUNFLECK_FOR_ISA(active_isa(), transpose)(tile, faces, within_faces, space);
}

Source broadcast(Source tile, Broadcast what, uint32_t row, TileSpace& space) {
    return SUNFLECK_FOR_ISA(active_isa(), broadcast)(tile, what, row, space);
}

Source to_source(DstTile dst, TileSpace& space) {
    const Source moved{space.bytes, dst.wide()};
    if (dst.zero) {
        std::memset(space.bytes, 0, moved.bytes());
    } else if (dst.kind == DstKind::kFloat32) {
        return unpack(Format::kFloat32, dst.cells, dst.kind, space);
    } else {
        std::memcpy(space.bytes, dst.cells, moved.bytes());
    }
    return moved;
}

void tilize(Format format, const std::byte* rows, size_t row_bytes, std::byte* page) {
    const size_t size = element_bytes(format);
    for (uint32_t row = 0; row < kTileSide; ++row) {
        for (const uint32_t column : {0U, kFaceSide}) {
            std::memmove(page + tile_index(row, column) * size,
                         rows + row * row_bytes + column * size, kFaceSide * size);
        }
    }
}

void untilize(Format format, const std::byte* page, std::byte* rows, size_t row_bytes) {
    const size_t size = element_bytes(format);
    for (uint32_t row = 0; row < kTileSide; ++row) {
        for (const uint32_t column : {0U, kFaceSide}) {
            std::memmove(rows + row * row_bytes + column * size,
                         page + tile_index(row, column) * size, kFaceSide * size);
        }
    }
}

void copy(Source a, DstTile dst) { SUNFLECK_FOR_ISA(active_isa(), copy)(a, dst); }

void add(Source a, Source b, bool subtract, DstTile dst, Precision precision) {
    SUNFLECK_FOR_ISA(active_isa(), add)(a, b, subtract, dst, precision);
}

void multiply(Source a, Source b, DstTile dst, Precision precision) {
    SUNFLECK_FOR_ISA(active_isa(), multiply)(a, b, dst, precision);
}

void matmul(std::span<const Source> rows, std::span<const Source> columns, const DstTile* dst,
            Precision precision, std::span<const std::byte* const> upcoming) {
    SUNFLECK_FOR_ISA(active_isa(), matmul)(rows, columns, dst, precision, upcoming);
}

void reduce_sum(Source a, Source scaler, Reduction over, DstTile dst, Precision precision) {
    SUNFLECK_FOR_ISA(active_isa(), reduce_sum)(a, scaler, over, dst, precision);
}

void reduce_max(Source a, Source scaler, Reduction over, DstTile dst) {
    SUNFLECK_FOR_ISA(active_isa(), reduce_max)(a, scaler, over, dst);
}

void pack(DstTile dst, Format format, const PackOptions& options, std::byte* page) {
    SUNFLECK_FOR_ISA(active_isa(), pack)(dst, format, options, page);
}

}  // namespace sunfleck::math
