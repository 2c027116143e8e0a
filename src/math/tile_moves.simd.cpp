// Into and out of the registers: unpack, rearrange, copy and pack.
#include "math/block_float.hpp"
#include "math/cells.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

template <class Produce>
SUNFLECK_LANEWISE Source fill(TileSpace& space, bool wide, Produce produce) {
#pragma GCC unroll 2
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        store_cells(space.bytes, wide, first, produce(first));
    }
    return {space.bytes, wide};
}

SUNFLECK_LANEWISE U32 nan_to_infinity(U32 bits) {
    return min(bits & kMagnitude, splat(kExponent)) | (bits & kSign);
}

SUNFLECK_LANEWISE U32 packed_bf16(U32 bits) {
    return flush_to_zero((nan_to_infinity(bits) + 0x8000U) & kTopHalf);
}

/// The packer's ReLU and its edge mask, for the cells from `first` on.
U32 filter(U32 bits, uint32_t first, const PackOptions& options) {
    if (options.relu != Relu::kNone) {
        // Positive floats are ordered as their bits are, and negative ones are negative integers.
        const I32 threshold = I32(splat(options.relu_threshold));
        const I32 value = max(I32(bits), I32{});
        bits = U32(options.relu == Relu::kMinThreshold   ? (value > threshold ? value : I32{})
                   : options.relu == Relu::kMaxThreshold ? min(value, threshold)
                                                         : value);
    }
    constexpr uint32_t kColumnBits = tile_index(0, kTileSide - 1);
    constexpr uint32_t kRowBits = tile_index(kTileSide - 1, 0);
    constexpr uint32_t kMustBeZero[] = {0, kColumnBits, kRowBits, kColumnBits | kRowBits};
    const U32 index = lane_numbers() + first;
    return (index & kMustBeZero[static_cast<int>(options.keep)]) == 0 ? bits : U32{};
}

SUNFLECK_LANEWISE bool filters(const PackOptions& options) {
    return options.relu != Relu::kNone || options.keep != Reduction::kNone;
}

/// Takes each vector of Dst through `round`, the filters and `write(first, bits)`.
template <class Round, class Write>
SUNFLECK_LANEWISE void pack_each(DstTile dst, const PackOptions& options, Round round,
                                 Write write) {
    const bool filtered = filters(options);
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        const U32 bits = round(load_cells(dst, first));
        write(first, filtered ? filter(bits, first, options) : bits);
    }
}

SUNFLECK_LANEWISE U32 flushed_sum(U32 a, U32 b) {
    return flush_to_zero(U32(F32(flush_to_zero(a)) + F32(flush_to_zero(b))));
}

void pack_narrow_to_bf16(const std::byte* cells, std::byte* page) {
    for (size_t at = 0; at < size_t{kTileElements} * 2; at += sizeof(I16)) {
        const auto bits = load<I16>(cells + at);
        const I16 magnitude = bits & 0x7FFF;
        const I16 finite = min(magnitude, splat(int16_t{0x7F80})) | (bits ^ magnitude);
        store(page + at, magnitude > 0x7F ? finite : I16{});
    }
}

void add_wide_to_float32(const std::byte* cells, std::byte* page) {
    for (size_t at = 0; at < sizeof(TileSpace); at += sizeof(U32)) {
        store(page + at, flushed_sum(load(page + at), load(cells + at)));
    }
}

void pack_block_float(DstTile dst, Format format, const PackOptions& options, std::byte* page) {
    const uint32_t last_bit = options.precise ? 0 : 0x10000U;
    FaceRow row;
    pack_each(
        dst, options,
        [&](U32 bits) { return (nan_to_infinity(bits) + last_bit) & (kTopHalf - last_bit); },
        [&](uint32_t first, U32 bits) {
            row.part[first / kLanes % kVectorsPerFaceRow] = bits;
            if ((first + kLanes) % kFaceSide != 0) {
                return;
            }
            store_block(format, row, first / kFaceSide, page, [](U32 element, I32 shared) {
                const I32 exponent = exponent_field(element);
                const U32 significand = (element >> 16 & 0x7FU) | 0x80U;
                const U32 q = ((significand >> U32(min(shared - exponent, splat(8)))) + 1) >> 1;
                return exponent == 0 ? U32{} : min(q, splat(127U));
            });
        });
}

void pack_integers(DstTile dst, Format format, const PackOptions& options, std::byte* page) {
    const uint32_t shift = dst.wide() ? 0 : 16;
    pack_each(
        dst, options, [&](U32 bits) { return bits >> shift; },
        [&](uint32_t first, U32 value) {
            if (format == Format::kUint8) {
                store_bytes(page + first, U32(min(max(I32(value), I32{}), splat(255))));
            } else if (format == Format::kUint16) {
                store_shorts(page + size_t{first} * 2, value);
            } else {
                store(page + size_t{first} * 4, value);
            }
        });
}

}  // namespace

Source unpack(Format format, const std::byte* page, DstKind kind, TileSpace& space) {
    const bool wide = kind != DstKind::kBfloat16;
    const uint32_t integer_shift = wide ? 0 : 16;
    switch (format) {
        case Format::kFloat32:
            if (kind == DstKind::kFloat32) {  // The commonest case, with no test in its loop.
                return fill(space, true, [&](uint32_t first) {
                    return load_cells(page, true, first) & kTenFractionBits;
                });
            }
            return fill(space, wide, [&](uint32_t first) {
                const U32 bits = load_cells(page, true, first);
                return kind == DstKind::kFloat16 ? truncate_to_half(bits) : bits & kTenFractionBits;
            });
        case Format::kFloat16:
            return fill(space, wide, [&](uint32_t first) {
                return half_to_cell(load_shorts(page + size_t{first} * 2));
            });
        case Format::kBfp8b:
        case Format::kBfp4b:
            return fill(space, false,
                        [&](uint32_t first) { return load_block(format, page, first); });
        case Format::kUint16:
            return fill(space, wide, [&](uint32_t first) {
                return load_shorts(page + size_t{first} * 2) << integer_shift;
            });
        case Format::kUint8:
            return fill(space, wide,
                        [&](uint32_t first) { return load_bytes(page + first) << integer_shift; });
        default:
            return {page, format != Format::kBfloat16};
    }
}

Source transpose(Source tile, bool faces, bool within_faces, TileSpace& space) {
    for (uint32_t row = 0; row < kTileSide; row += kLanes) {
        for (uint32_t column = 0; column < kTileSide; column += kLanes) {
            const uint32_t from = tile_index(row, column);
            const uint32_t swapped = tile_index(column, row);
            const uint32_t to = (faces ? swapped : from) / kFaceElements * kFaceElements +
                                (within_faces ? swapped : from) % kFaceElements;
            U32 square[kLanes];
            SUNFLECK_UNROLL
            for (uint32_t line = 0; line < kLanes; ++line) {
                square[line] = load_cells(tile, from + line * kFaceSide);
            }
            if (within_faces) {
                transpose_square(square);
            }
            SUNFLECK_UNROLL
            for (uint32_t line = 0; line < kLanes; ++line) {
                store_cells(space.bytes, tile.wide, to + line * kFaceSide, square[line]);
            }
        }
    }
    return {space.bytes, tile.wide};
}

Source broadcast(Source tile, Broadcast what, uint32_t row, TileSpace& space) {
    if (what == Broadcast::kNone) {
        return tile;
    }
    if (what == Broadcast::kRow) {
        return fill(space, tile.wide, [&](uint32_t first) {
            return load_cells(tile, tile_index(row, 0) + (first & tile_index(0, kTileSide - 1)));
        });
    }
    const uint32_t kept = what == Broadcast::kColumn ? tile_index(kTileSide - 1, 0) : 0;
    return fill(space, tile.wide,
                [&](uint32_t first) { return splat(load_cell(tile, first & kept)); });
}

void copy(Source a, DstTile dst) {
    if (a.wide == dst.wide()) {
        __builtin_memcpy(dst.cells, a.cells, a.bytes());
        return;
    }
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        store_cells(dst, first, load_cells(a, first));
    }
}

void pack(DstTile dst, Format format, const PackOptions& options, std::byte* page) {
    const bool accumulate = options.accumulate;
    if (format == Format::kBfloat16) {
        if (!dst.wide() && !dst.zero && !accumulate && !filters(options)) {
            pack_narrow_to_bf16(dst.cells, page);
            return;
        }
        pack_each(
            dst, options, [](U32 bits) { return packed_bf16(bits); },
            [&](uint32_t first, U32 bits) {
                if (accumulate) {
                    bits = nearest_bf16(flushed_sum(load_cells(page, false, first), bits));
                }
                store_cells(page, false, first, bits);
            });
    } else if (format == Format::kFloat32) {
        if (accumulate && dst.wide() && !dst.zero && !filters(options)) {
            add_wide_to_float32(dst.cells, page);
            return;
        }
        pack_each(
            dst, options, [&](U32 bits) { return dst.wide() ? bits : packed_bf16(bits); },
            [&](uint32_t first, U32 bits) {
                store_cells(page, true, first,
                            accumulate ? flushed_sum(load_cells(page, true, first), bits) : bits);
            });
    } else if (format == Format::kFloat16) {
        pack_each(
            dst, options,
            [](U32 bits) { return truncate_to_half(nan_to_infinity(bits) + 0x1000U); },
            [&](uint32_t first, U32 bits) {
                std::byte* at = page + size_t{first} * 2;
                if (accumulate) {
                    bits = round_to(DstKind::kFloat16,
                                    flushed_sum(half_to_cell(load_shorts(at)), bits));
                }
                store_shorts(at, cell_to_half(bits));
            });
    } else if (is_block_float(format)) {
        pack_block_float(dst, format, options, page);
    } else {
        pack_integers(dst, format, options, page);
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
