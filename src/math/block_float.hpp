// The storage of block floats, which the host's codec and the card's packer share. Only for
// *.simd.cpp files.
//
// An element is a sign and a magnitude q, with no hidden bit. With its face row's exponent E it
// stands for q * 2^(E - 133) in bfp8_b, and for q * 2^(E - 129) in bfp4_b.
#pragma once

#include "base/format.hpp"
#include "math/lanes.hpp"

namespace sunfleck::math::SUNFLECK_ISA::lanes {

inline constexpr uint32_t kVectorsPerFaceRow = kFaceSide / kLanes;

/// The float32 bits of one face row.
struct FaceRow {
    U32 part[kVectorsPerFaceRow];
};

SUNFLECK_LANEWISE I32 shared_exponent(const FaceRow& row) {
    I32 largest{};
    for (const U32 bits : row.part) {
        largest = max(largest, exponent_field(bits));
    }
    return largest_lane(largest);
}

/// Writes face row `index` of a page. `magnitude(bits, exponent)` gives each element's q on the
/// scale of bfp8_b, of which bfp4_b keeps the top three bits.
template <class Magnitude>
SUNFLECK_LANEWISE void store_block(Format format, const FaceRow& row, uint32_t index,
                                   std::byte* page, Magnitude magnitude) {
    const I32 exponent = shared_exponent(row);
    page[index] = static_cast<std::byte>(exponent[0]);
    const uint32_t kept = format == Format::kBfp8b ? 0x7FU : 0x70U;
    uint8_t codes[kFaceSide];
    for (uint32_t part = 0; part < kVectorsPerFaceRow; ++part) {
        const U32 q = magnitude(row.part[part], exponent) & kept;
        // A sign on a zero would read back as minus infinity.
        store_bytes(codes + part * kLanes, q != 0 ? q | (row.part[part] >> 24 & 0x80U) : q);
    }
    if (format == Format::kBfp8b) {
        __builtin_memcpy(page + kFaceRows + index * kFaceSide, codes, kFaceSide);
        return;
    }
    using Pairs = uint16_t __attribute__((vector_size(kFaceSide)));
    using Nibbles = uint8_t __attribute__((vector_size(kFaceSide / 2)));
    const auto pairs = load<Pairs>(codes);
    store(page + kFaceRows + index * kFaceSide / 2,
          __builtin_convertvector((pairs >> 4 & 0xF) | pairs >> 8, Nibbles));
}

/// The float32 bits of the elements from `first` on. Values too small to be normal are zero.
SUNFLECK_LANEWISE U32 load_block(Format format, const std::byte* page, uint32_t first) {
    U32 code;
    if (format == Format::kBfp8b) {
        code = load_bytes(page + kFaceRows + first);
    } else {
        uint32_t words[2] = {};
        __builtin_memcpy(words, page + kFaceRows + first / 2, kLanes / 2);
        const U32 lane = lane_numbers();
        code = ((lane < 8 ? splat(words[0]) : splat(words[1])) >> (lane % 8 * 4) & 0xFU) << 4;
    }
    const int32_t scale = static_cast<int32_t>(page[first / kFaceSide]) - 133;
    const I32 q = I32(code & 0x7FU);
    const I32 scaled = I32(to_float(q)) + scale * int32_t{kHiddenBit};
    const U32 sign = code >> 7 << 31;
    const U32 value = scaled >= int32_t{kHiddenBit} ? U32(scaled) | sign : U32{};
    return q != 0 ? value : U32(I32(sign) >> 8);
}

}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
