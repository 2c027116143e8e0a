// The tables that tt-metal's host generates for each kernel, by the buffers' numbers.
#pragma once

#include "sunfleck_device/common_api.h"

#ifndef SUNFLECK_UNPACK_TO_DST
#define SUNFLECK_UNPACK_TO_DST 0ULL
#endif
#define DATA_FORMATS_DEFINED

namespace sunfleck::device {

/// The source registers hold a float32 as TF32 beside a 32-bit Dst, and else as bfloat16.
constexpr DataFormat format_in_registers(uint32_t cb) {
    return get_dataformat(cb) != DataFormat::Float32 || (SUNFLECK_UNPACK_TO_DST >> cb & 1) != 0
               ? get_dataformat(cb)
           : SUNFLECK_DST_32BIT ? DataFormat::Tf32
                                : DataFormat::Float16_b;
}

}  // namespace sunfleck::device

#define SUNFLECK_TABLE(name, entry)                                                 \
    struct sunfleck_##name {                                                        \
        constexpr uint32_t operator[](uint32_t cb) const {                          \
            [[maybe_unused]] const auto tile = sunfleck::device::tile_shape_of(cb); \
            return static_cast<uint32_t>(entry);                                    \
        }                                                                           \
    };                                                                              \
    inline constexpr sunfleck_##name name = {};
#define SUNFLECK_TABLES(name, entry) \
    SUNFLECK_TABLE(unpack_##name, entry) SUNFLECK_TABLE(pack_##name, entry)

SUNFLECK_TABLE(unpack_src_format, get_dataformat(cb))
SUNFLECK_TABLE(unpack_dst_format, sunfleck::device::format_in_registers(cb))
SUNFLECK_TABLE(pack_src_format, get_dataformat(cb) == DataFormat::Float32 && !SUNFLECK_DST_32BIT
                                    ? DataFormat::Float16_b
                                    : get_dataformat(cb))
SUNFLECK_TABLE(pack_dst_format, get_dataformat(cb))
SUNFLECK_TABLES(tile_size, get_tile_size(cb))
SUNFLECK_TABLES(tile_r_dim, tile.rows())
SUNFLECK_TABLES(tile_c_dim, tile.columns())
SUNFLECK_TABLES(tile_face_r_dim, tile.face_rows)
SUNFLECK_TABLES(tile_num_faces, tile.faces())
SUNFLECK_TABLES(num_faces_r_dim, tile.faces_down)
SUNFLECK_TABLES(num_faces_c_dim, tile.faces_across)
SUNFLECK_TABLES(partial_face, tile.rows() < 32)
SUNFLECK_TABLES(narrow_tile, tile.columns() < 32)
#undef SUNFLECK_TABLES
#undef SUNFLECK_TABLE

constexpr uint32_t get_tile_num_faces(uint32_t cb) { return unpack_tile_num_faces[cb]; }
