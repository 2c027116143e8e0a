#include "math/host_codec.hpp"

#include "math/block_float.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

// Lane for lane the same as `half_bits` and `half_value`.
U32 encode_halves(U32 bits) {
    const U32 magnitude = bits & kMagnitude;
    const U32 normal = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1U)) >> 13;
    const U32 denormal = U32(F32(magnitude) + 0.5F) - 0x3F000000U;
    const U32 finite = magnitude < 0x38800000U ? denormal : min(normal, splat(0x7C00U));
    return (magnitude > kExponent ? splat(0x7E00U) : finite) | (bits >> 16 & 0x8000U);
}

U32 decode_halves(U32 half) {
    const U32 magnitude = half & 0x7FFFU;
    const U32 rebias = magnitude >= 0x7C00U ? splat(0x70000000U) : splat(0x38000000U);
    const U32 denormal = U32(to_float(I32(magnitude)) * 0x1p-24F);
    return (magnitude < 0x400U ? denormal : (magnitude << 13) + rebias) | half >> 15 << 31;
}

bool is_short_float(Format format) {
    return format == Format::kBfloat16 || format == Format::kFloat16;
}

SUNFLECK_LANEWISE void encode_shorts(Format format, const std::byte* values, std::byte* out) {
    const auto bits = load<U32>(values);
    store_shorts(out, format == Format::kBfloat16 ? nearest_bf16(bits) >> 16 : encode_halves(bits));
}

SUNFLECK_LANEWISE void decode_shorts(Format format, const std::byte* in, std::byte* values) {
    const U32 bits = load_shorts(in);
    store(values, format == Format::kBfloat16 ? bits << 16 : decode_halves(bits));
}

/// Rounds to nearest even at the format's last bit, after dropping what aligning shifts out.
U32 block_magnitude(Format format, U32 bits, I32 shared) {
    const uint32_t dropped = format == Format::kBfp8b ? 17 : 21;
    const I32 exponent = exponent_field(bits);
    const U32 aligned = ((bits & kFraction) | kHiddenBit) >> U32(min(shared - exponent, splat(31)));
    const U32 q = (aligned + ((1U << (dropped - 1)) - 1) + (aligned >> dropped & 1U)) >> dropped;
    return exponent == 0 ? U32{} : min(q << (dropped - 17), splat(127U));
}

/// Calls `visit(first, offset)` for each face row: the index of its first element in the tile, and
/// that element's place among the host's values. It goes through the values in their own order.
template <class Visit>
SUNFLECK_LANEWISE void for_each_face_row(size_t row_stride, Visit visit) {
    for (uint32_t row = 0; row < kTileSide; ++row) {
        visit(tile_index(row, 0), row * row_stride);
        visit(tile_index(row, kFaceSide), row * row_stride + kFaceSide);
    }
}

SUNFLECK_LANEWISE void copy_face_row(void* to, const void* from, size_t element) {
    // Constant sizes, so that each copy is a few vector moves.
    if (element == 4) {
        __builtin_memcpy(to, from, kFaceSide * 4);
    } else if (element == 2) {
        __builtin_memcpy(to, from, kFaceSide * 2);
    } else {
        __builtin_memcpy(to, from, kFaceSide);
    }
}

/// The sizes are those of an element of a short float, before and after `kConvert`.
template <size_t kFrom, size_t kTo, void (*kConvert)(Format, const std::byte*, std::byte*)>
void convert_row(Format format, const std::byte* from, size_t count, std::byte* to) {
    if (count == 0) {
        return;
    }
    if (!is_short_float(format)) {
        __builtin_memcpy(to, from, count * element_bytes(format));
        return;
    }
    for (; count > kLanes; count -= kLanes, from += kLanes * kFrom, to += kLanes * kTo) {
        kConvert(format, from, to);
    }
    std::byte last[sizeof(U32)] = {};
    __builtin_memcpy(last, from, count * kFrom);
    kConvert(format, last, last);
    __builtin_memcpy(to, last, count * kTo);
}

}  // namespace

void encode_row(Format format, const void* values, size_t count, std::byte* out) {
    convert_row<4, 2, encode_shorts>(format, static_cast<const std::byte*>(values), count, out);
}

void decode_row(Format format, const std::byte* in, size_t count, void* values) {
    convert_row<2, 4, decode_shorts>(format, in, count, static_cast<std::byte*>(values));
}

void encode_tile(Format format, const void* values, size_t row_stride, std::byte* page) {
    const auto* in = static_cast<const std::byte*>(values);
    if (is_block_float(format)) {
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            store_block(
                format, load<FaceRow>(in + offset * 4), first / kFaceSide, page,
                [&](U32 bits, I32 shared) { return block_magnitude(format, bits, shared); });
        });
    } else if (is_short_float(format)) {
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            for (uint32_t at = 0; at < kFaceSide; at += kLanes) {
                encode_shorts(format, in + (offset + at) * 4, page + (first + at) * 2);
            }
        });
    } else {
        const size_t element = element_bytes(format);
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            copy_face_row(page + first * element, in + offset * element, element);
        });
    }
}

void decode_tile(Format format, const std::byte* page, void* values, size_t row_stride) {
    auto* out = static_cast<std::byte*>(values);
    if (is_block_float(format)) {
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            for (uint32_t at = 0; at < kFaceSide; at += kLanes) {
                const U32 bits = load_block(format, page, first + at);
                // Exponent 255 is a large number to the card, which a float can only call infinite.
                store(out + (offset + at) * 4,
                      (bits & kExponent) == kExponent ? bits & ~kFraction : bits);
            }
        });
    } else if (is_short_float(format)) {
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            for (uint32_t at = 0; at < kFaceSide; at += kLanes) {
                decode_shorts(format, page + (first + at) * 2, out + (offset + at) * 4);
            }
        });
    } else {
        const size_t element = element_bytes(format);
        for_each_face_row(row_stride, [&](uint32_t first, size_t offset) {
            copy_face_row(out + offset * element, page + first * element, element);
        });
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
