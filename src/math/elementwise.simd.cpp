// The matrix unit's cell-by-cell operations, and its reductions.
#include "math/datapath.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

U32 add_anywhere(U32 a, U32 b, U32 dst, DstKind kind) {
    using namespace whole_range;
    return accumulate(dst, group({addend_term(a), addend_term(b)}, kind), kNothing, kind);
}

/// The sum of two operands, each first rounded to the unit of the anchor.
SUNFLECK_LANEWISE U32 aligned_sum(U32 a, U32 b, F32 anchor) {
    const F32 away = splat(mid_range::kAwayFromZero);
    return U32(multiply_add(F32(b), away, multiply_add(F32(a), away, anchor)) - anchor);
}

/// The commonest case of all, with two cells to a lane.
void add_bf16(Source a, Source b, uint32_t negate, std::byte* out) {
    constexpr uint16_t kLowest = mid_range::kLowestDst << 7;
    constexpr uint16_t kSpan = (mid_range::kHighest << 7) - kLowest;
    for (size_t at = 0; at < size_t{kTileElements} * 2; at += sizeof(U32)) {
        const auto x = load<U32>(a.cells + at);
        const U32 y = load<U32>(b.cells + at) ^ (negate | negate >> 16);
        const U16 larger = max(U16(x) & 0x7FFF, U16(y) & 0x7FFF);
        U32 low;
        U32 high;
        if (any(U16(larger - kLowest) > kSpan ? larger : U16{})) [[unlikely]] {
            low = add_anywhere(x << 16, y << 16, U32{}, DstKind::kBfloat16);
            high = add_anywhere(x & kTopHalf, y & kTopHalf, U32{}, DstKind::kBfloat16);
        } else {
            const U32 anchors = U32((larger & 0x7F80) + uint16_t{mid_range::kToAnchor >> 16});
            low = aligned_sum(x << 16, y << 16, F32(anchors << 16)) + 0x8000U;
            high = aligned_sum(x & kTopHalf, y & kTopHalf, F32(anchors & kTopHalf)) + 0x8000U;
        }
        store(out + at, (high & kTopHalf) | low >> 16);
    }
}

U32 multiply_anywhere(U32 a, U32 b, U32 dst, DstKind kind, uint32_t phases) {
    using namespace whole_range;
    for (uint32_t phase = 0; phase < phases; ++phase) {
        dst = accumulate(dst, group({product_term(a, b, phase)}, kind), kNothing, kind);
    }
    return dst;
}

template <DstKind kKind>
void multiply_tile(Source a, Source b, DstTile dst, uint32_t phases) {
    using namespace mid_range;
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        const U32 x = flush_to_zero(load_cells(a, first));
        const U32 y = flush_to_zero(load_cells(b, first));
        const U32 before = load_cells(dst, first);
        const I32 live = min(x, y) != 0;
        const I32 exponent = exponent_field(x) + exponent_field(y) - 127;
        const I32 infinite = max(x & kExponent, y & kExponent) == kExponent;
        const I32 outside = live & (U32(exponent - kLowestGroup) > kHighest - kLowestGroup);
        if (any(outside | infinite | dst_outside(before))) [[unlikely]] {
            store_cells(dst, first, multiply_anywhere(x, y, before, kKind, phases));
            continue;
        }
        const F32 base = anchor(U32(live ? exponent : splat(kLowestDst)) << 23);
        F32 cell = F32(before);
#pragma GCC unroll 4
        for (uint32_t phase = 0; phase < 4; ++phase) {
            if (phase < phases) {
                const F32 product = (takes_low_a(phase) ? low_a(x) : high_a(x)) *
                                    (takes_low_b(phase) ? low_b(y) : high_b(y));
                cell = accumulate<kKind>(cell, {{product, base}}, kPhaseScale[phase]);
            }
        }
        store_cells(dst, first, U32(cell));
    }
}

/// One float for each row or for each column of a tile.
struct Line {
    float value[kTileSide];
};

/// Folds each column of a tile, or each row, with `combine`. `read(first)` gives the cells.
template <class Read, class Combine>
SUNFLECK_LANEWISE Line fold(bool each_row, Read read, Combine combine) {
    Line line;
    for (uint32_t at = 0; at < kTileSide; at += kLanes) {
        U32 square[kLanes];
#pragma GCC unroll 16
        for (uint32_t row = 0; row < kLanes; ++row) {
            F32 partial = read(each_row ? tile_index(at + row, 0) : tile_index(row, at));
            for (uint32_t step = kLanes; step < kTileSide; step += kLanes) {
                partial = combine(partial, read(each_row ? tile_index(at + row, step)
                                                         : tile_index(row + step, at)));
            }
            square[row] = U32(partial);
        }
        if (each_row) {
            transpose_square(square);
        }
        F32 total = F32(square[0]);
#pragma GCC unroll 16
        for (uint32_t row = 1; row < kLanes; ++row) {
            total = combine(total, F32(square[row]));
        }
        store(line.value + at, total);
    }
    return line;
}

/// Combines the results with those already in Dst, and leaves its other cells as they are.
template <class Combine>
SUNFLECK_LANEWISE void store_results(Line line, Reduction over, DstTile dst, Combine combine) {
    const Source before{dst.cells, dst.wide()};
    const uint32_t count = over == Reduction::kWholeTile ? 1 : kTileSide;
    const auto place = [&](uint32_t at) {
        return over == Reduction::kEachRow ? tile_index(at, 0) : tile_index(0, at);
    };
    uint32_t cells[kTileSide] = {};
    if (dst.zero) {
        __builtin_memset(dst.cells, 0, before.bytes());
    } else {
        for (uint32_t at = 0; at < count; ++at) {
            cells[at] = load_cell(before, place(at));
        }
    }
    for (uint32_t at = 0; at < kTileSide; at += kLanes) {
        auto result = load<F32>(line.value + at);
        result = dst.zero ? result : combine(result, load<F32>(cells + at));
        // The matrix unit has no NaN: infinity less infinity is zero.
        result = I32(abs(result)) > int32_t{kExponent} ? F32{} : result;
        store(cells + at, flush_to_zero(round_to(dst.kind, U32(result))));
    }
    for (uint32_t at = 0; at < count; ++at) {
        if (before.wide) {
            store(dst.cells + size_t{place(at)} * 4, cells[at]);
        } else {
            store(dst.cells + size_t{place(at)} * 2, static_cast<uint16_t>(cells[at] >> 16));
        }
    }
}

/// The matrix unit orders exponent 255 as a large number, whatever the fraction.
SUNFLECK_LANEWISE F32 ordinary(U32 bits) {
    return F32(flush_to_zero(min(bits & kMagnitude, splat(kExponent)) | (bits & kSign)));
}

}  // namespace

void add(Source a, Source b, bool subtract, DstTile dst, Precision precision) {
    const uint32_t negate = subtract ? kSign : 0;
    if (!precision.fast && dst.zero && !a.wide && !b.wide && !dst.wide()) {
        add_bf16(a, b, negate, dst.cells);
        return;
    }
    const bool plain = dst.zero && dst.kind == DstKind::kFloat32;
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        const U32 x = load_cells(a, first);
        const U32 y = load_cells(b, first) ^ negate;
        const U32 larger = max(x & kMagnitude, y & kMagnitude);
        U32 sum;
        if (precision.fast) {
            sum = round_to(dst.kind, U32(F32(x) + F32(y) + F32(load_cells(dst, first))));
        } else if (plain && !any(mid_range::dst_outside(larger))) {
            sum = aligned_sum(x, y, mid_range::anchor(larger & kExponent));
        } else {
            sum = add_anywhere(x, y, load_cells(dst, first), dst.kind);
        }
        store_cells(dst, first, sum);
    }
}

void multiply(Source a, Source b, DstTile dst, Precision precision) {
    if (!precision.fast && dst.kind != DstKind::kFloat16) {
        (dst.wide() ? multiply_tile<DstKind::kFloat32>
                    : multiply_tile<DstKind::kBfloat16>)(a, b, dst, precision.phases);
        return;
    }
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        const U32 x = load_cells(a, first);
        const U32 y = load_cells(b, first);
        const U32 before = load_cells(dst, first);
        store_cells(dst, first,
                    precision.fast
                        ? round_to(dst.kind, U32(multiply_add(F32(x), F32(y), F32(before))))
                        : multiply_anywhere(x, y, before, dst.kind, precision.phases));
    }
}

void reduce_sum(Source a, Source scaler, Reduction over, DstTile dst, Precision precision) {
    const auto plus = [](F32 x, F32 y) { return x + y; };
    // The phases that run decide which bits of each operand take part. The one phase of HiFi3's
    // that a pair of masks cannot express is the smallest, and is counted in.
    const bool exact = precision.fast;
    const uint32_t a_bits = exact ? ~0U : precision.phases > 1 ? 0xFFFFC000U : 0xFFF80000U;
    const uint32_t b_bits = exact || precision.phases > 2 ? ~0U : 0xFFFE0000U;
    const bool each_row = over == Reduction::kEachRow;
    Line line = fold(
        each_row,
        [&](uint32_t first) {
            const uint32_t face = first / kFaceElements * kFaceElements;
            const U32 weight = each_row
                                   ? load_cells(scaler, face + first % kFaceSide)
                                   : splat(load_cell(scaler, face + first / kFaceSide % kFaceSide));
            return ordinary(load_cells(a, first) & a_bits) * F32(weight & b_bits);
        },
        plus);
    if (over == Reduction::kWholeTile) {
        float total = 0;
        for (uint32_t column = 0; column < kTileSide; ++column) {
            const uint32_t weight = load_cell(scaler, tile_index(0, column)) & b_bits;
            total += line.value[column] * load<float>(&weight);
        }
        line.value[0] = total;
    }
    store_results(line, over, dst, plus);
}

void reduce_max(Source a, Reduction over, DstTile dst) {
    const auto larger = [](F32 x, F32 y) { return max(x, y); };
    Line line = fold(
        over == Reduction::kEachRow, [&](uint32_t first) { return ordinary(load_cells(a, first)); },
        larger);
    if (over == Reduction::kWholeTile) {
        for (const float value : line.value) {
            line.value[0] = max(line.value[0], value);
        }
    }
    store_results(line, over, dst, larger);
}

}  // namespace sunfleck::math::SUNFLECK_ISA
