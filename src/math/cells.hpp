// Reading and writing the cells of a tile as float32 bits. Only for *.simd.cpp files.
#pragma once

#include "math/lanes.hpp"
#include "math/tile.hpp"

namespace sunfleck::math::SUNFLECK_ISA::lanes {

// The card's float16 has no infinity, no NaN and no denormals. In a wide cell its exponent field
// is above kHalfBias, and its largest magnitude is kLargestHalf.
inline constexpr int32_t kHalfBias = 112;
inline constexpr uint32_t kLargestHalf = 0x47FFE000U;
/// The sign, the exponent and the 10 fraction bits of TF32 and float16.
inline constexpr uint32_t kTenFractionBits = 0xFFFFE000U;

SUNFLECK_LANEWISE U32 load_cells(const std::byte* cells, bool wide, uint32_t first) {
    return wide ? load<U32>(cells + size_t{first} * 4)
                : load_shorts(cells + size_t{first} * 2) << 16;
}

SUNFLECK_LANEWISE void store_cells(std::byte* cells, bool wide, uint32_t first, U32 bits) {
    if (wide) {
        store(cells + size_t{first} * 4, bits);
    } else {
        store_shorts(cells + size_t{first} * 2, bits >> 16);
    }
}

SUNFLECK_LANEWISE U32 load_cells(Source tile, uint32_t first) {
    return load_cells(tile.cells, tile.wide, first);
}

SUNFLECK_LANEWISE U32 load_cells(DstTile tile, uint32_t first) {
    return tile.zero ? U32{} : load_cells(tile.cells, tile.kind != DstKind::kBfloat16, first);
}

SUNFLECK_LANEWISE void store_cells(DstTile tile, uint32_t first, U32 bits) {
    store_cells(tile.cells, tile.kind != DstKind::kBfloat16, first, bits);
}

SUNFLECK_LANEWISE uint32_t load_cell(Source tile, uint32_t index) {
    return tile.wide ? load<uint32_t>(tile.cells + size_t{index} * 4)
                     : uint32_t{load<uint16_t>(tile.cells + size_t{index} * 2)} << 16;
}

/// Denormals and minus zero become plus zero.
SUNFLECK_LANEWISE U32 flush_to_zero(U32 bits) { return (bits & kExponent) != 0 ? bits : U32{}; }

SUNFLECK_LANEWISE U32 flush_to_signed_zero(U32 bits) {
    return (bits & kExponent) != 0 ? bits : bits & kSign;
}

/// Truncates to the card's float16: small values become zero and large ones saturate.
SUNFLECK_LANEWISE U32 truncate_to_half(U32 bits) {
    const U32 magnitude = min(bits & kMagnitude & kTenFractionBits, splat(kLargestHalf));
    return exponent_field(bits) > kHalfBias ? magnitude | (bits & kSign) : U32{};
}

/// Between a float16 as it lies in L1 and a wide cell.
SUNFLECK_LANEWISE U32 half_to_cell(U32 half) {
    const U32 magnitude = ((half & 0x7FFFU) << 13) + kHalfBias * kHiddenBit;
    return ((half & 0x7C00U) != 0 ? magnitude : U32{}) | half >> 15 << 31;
}
SUNFLECK_LANEWISE U32 cell_to_half(U32 bits) {
    const U32 magnitude = ((bits & kMagnitude) - kHalfBias * kHiddenBit) >> 13;
    return exponent_field(bits) > kHalfBias ? magnitude | (bits >> 16 & 0x8000U) : U32{};
}

/// Rounds a float32 to nearest even in the format of Dst.
SUNFLECK_LANEWISE U32 round_to(DstKind kind, U32 bits) {
    if (kind == DstKind::kFloat32) {
        return bits;
    }
    return kind == DstKind::kBfloat16 ? nearest_bf16(bits)
                                      : truncate_to_half(bits + 0xFFFU + (bits >> 13 & 1U));
}

}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
