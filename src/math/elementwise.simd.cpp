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

void fast_add_bf16(Source a, Source b, uint32_t negate, std::byte* out) {
    for (size_t at = 0; at < size_t{kTileElements} * 2; at += sizeof(U32)) {
        const auto x = load<U32>(a.cells + at);
        const U32 y = load<U32>(b.cells + at) ^ (negate | negate >> 16);
        // A NaN here has nothing in its low half, so it needs no care to stay one.
        const U32 low = U32(F32(x << 16) + F32(y << 16));
        const U32 high = U32(F32(x & kTopHalf) + F32(y & kTopHalf));
        store(out + at, ((high + 0x7FFFU + (high >> 16 & 1U)) & kTopHalf) |
                            (low + 0x7FFFU + (low >> 16 & 1U)) >> 16);
    }
}

void multiply_anywhere(Source a, Source b, DstTile dst, uint32_t phases, uint32_t first,
                       uint32_t cells) {
    using namespace whole_range;
    for (uint32_t at = first; at < first + cells; at += kLanes) {
        U32 cell = load_cells(dst, at);
        for (uint32_t phase = 0; phase < phases; ++phase) {
            const Scaled term = product_term(load_cells(a, at), load_cells(b, at), phase);
            cell = accumulate(cell, group({term}, dst.kind), kNothing, dst.kind);
        }
        store_cells(dst, at, cell);
    }
}

template <DstKind kKind>
void multiply_tile(Source a, Source b, DstTile dst, uint32_t phases) {
    using namespace mid_range;
    // Each phase waits for the one before, so several vectors go through them side by side.
    constexpr uint32_t kWays = 4;
    for (uint32_t first = 0; first < kTileElements; first += kWays * kLanes) {
        U32 x[kWays];
        U32 y[kWays];
        F32 cell[kWays];
        F32 base[kWays];
        I32 outside{};
#pragma GCC unroll 4
        for (uint32_t way = 0; way < kWays; ++way) {
            x[way] = flush_to_zero(load_cells(a, first + way * kLanes));
            y[way] = flush_to_zero(load_cells(b, first + way * kLanes));
            cell[way] = F32(load_cells(dst, first + way * kLanes));
            const I32 sum = exponent_field(x[way]) + exponent_field(y[way]) - 127;
            const I32 live = min(x[way], y[way]) != 0;
            base[way] = anchor(U32(live ? sum : splat(kLowestDst)) << 23);
            outside |= live & (U32(sum - kLowestGroup) > kHighest - kLowestGroup);
            outside |= max(x[way] & kExponent, y[way] & kExponent) == kExponent;
            outside |= dst.zero ? I32{} : dst_outside(U32(cell[way]));
        }
        if (any(outside)) [[unlikely]] {
            multiply_anywhere(a, b, dst, phases, first, kWays * kLanes);
            continue;
        }
#pragma GCC unroll 1
        for (uint32_t phase = 0; phase < phases; ++phase) {
#pragma GCC unroll 4
            for (uint32_t way = 0; way < kWays; ++way) {
                const F32 product = (takes_low_a(phase) ? low_a(x[way]) : high_a(x[way])) *
                                    (takes_low_b(phase) ? low_b(y[way]) : high_b(y[way]));
                cell[way] =
                    accumulate<kKind>(cell[way], {{product, base[way]}}, kPhaseScale[phase]);
            }
        }
#pragma GCC unroll 4
        for (uint32_t way = 0; way < kWays; ++way) {
            store_cells(dst, first + way * kLanes, U32(cell[way]));
        }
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
        SUNFLECK_UNROLL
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
        SUNFLECK_UNROLL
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
        result = is_nan(result) ? F32{} : result;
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

/// A zero gives no term, even beside an infinity.
SUNFLECK_LANEWISE F32 term(U32 a, U32 b) {
    const F32 product = ordinary(a) * ordinary(b);
    return is_nan(product) ? F32{} : product;
}

}  // namespace

void add(Source a, Source b, bool subtract, DstTile dst, Precision precision) {
    const uint32_t negate = subtract ? kSign : 0;
    if (dst.zero && !a.wide && !b.wide && !dst.wide()) {
        (precision.fast ? fast_add_bf16 : add_bf16)(a, b, negate, dst.cells);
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
    if (precision.fast) {
        for (uint32_t first = 0; first < kTileElements; first += kLanes) {
            const F32 sum = multiply_add(F32(load_cells(a, first)), F32(load_cells(b, first)),
                                         F32(load_cells(dst, first)));
            store_cells(dst, first, round_to(dst.kind, U32(sum)));
        }
    } else if (dst.kind == DstKind::kBfloat16) {
        multiply_tile<DstKind::kBfloat16>(a, b, dst, precision.phases);
    } else if (dst.kind == DstKind::kFloat32) {
        multiply_tile<DstKind::kFloat32>(a, b, dst, precision.phases);
    } else {
        multiply_tile<DstKind::kFloat16>(a, b, dst, precision.phases);
    }
}

/// What the cells from `first` on are multiplied by: row 0 of their face of the scaler.
SUNFLECK_LANEWISE static U32 weights_of(Source scaler, uint32_t first, bool each_row) {
    const uint32_t face = first / kFaceElements * kFaceElements;
    return each_row ? load_cells(scaler, face + first % kFaceSide)
                    : splat(load_cell(scaler, face + first / kFaceSide % kFaceSide));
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
            return term(load_cells(a, first) & a_bits,
                        weights_of(scaler, first, each_row) & b_bits);
        },
        plus);
    if (over == Reduction::kWholeTile) {
        float total = 0;
        for (uint32_t column = 0; column < kTileSide; ++column) {
            const uint32_t weight = load_cell(scaler, tile_index(0, column)) & b_bits;
            total += term(U32(splat(line.value[column])), splat(weight))[0];
        }
        line.value[0] = total;
    }
    store_results(line, over, dst, plus);
}

void reduce_max(Source a, Source scaler, Reduction over, DstTile dst) {
    const auto larger = [](F32 x, F32 y) { return max(x, y); };
    const auto scaled = [](F32 x, U32 weight) {
        const U32 power = weight & kExponent;
        return power != 0 ? x * F32(power) : F32(splat(kSign | kExponent));
    };
    const bool each_row = over == Reduction::kEachRow;
    Line line = fold(
        each_row,
        [&](uint32_t first) {
            return scaled(ordinary(load_cells(a, first)), weights_of(scaler, first, each_row));
        },
        larger);
    if (over == Reduction::kWholeTile) {
        F32 most = F32(splat(kSign | kExponent));
        for (uint32_t column = 0; column < kTileSide; ++column) {
            most = max(most, scaled(splat(line.value[column]),
                                    splat(load_cell(scaler, tile_index(0, column)))));
        }
        line.value[0] = most[0];
    }
    store_results(line, over, dst, larger);
}

}  // namespace sunfleck::math::SUNFLECK_ISA
