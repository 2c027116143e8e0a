// The product of two tiles: the card's, bit for bit, and the plain float32 one.
//
// Both work on a *strip* of Dst at a time: a few rows, and the same vector of columns in the left
// face and in the right one. In the product, SrcB supplies the rows and SrcA the columns.
#include "math/datapath.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

constexpr uint32_t kSides = 2;
constexpr uint32_t kGroupTerms = 8;
constexpr uint32_t kGroups = kTileSide / kGroupTerms;
constexpr uint32_t kExactRows = 4;
#if defined(SUNFLECK_ISA_AVX512) || defined(__aarch64__)
constexpr uint32_t kFastRows = 8;  // 32 registers
#else
constexpr uint32_t kFastRows = 4;
#endif

/// An operand laid out for `mid_range`, in face order.
struct alignas(64) Prepared {
    float high[kTileElements];
    float low[kTileElements];
    /// Two 16-bit exponents to a word. SrcB repeats each cell's. SrcA has those of a cell of the
    /// left faces and of its twin on the right, at the index of the left one.
    uint32_t exponents[kTileElements];
    /// Holds an exponent of 255, which the host would take for infinity.
    bool infinite;
};

struct Workspace {
    Prepared a;
    Prepared b;
};

/// One for each worker, not for each core, so that it stays in the cache.
Workspace& workspace() {
    // On the heap: the library's thread-local data must stay tiny, or it cannot be loaded.
    struct Owner {
        Workspace* space = new Workspace;
        ~Owner() { delete space; }
    };
    thread_local const Owner owner;
    return *owner.space;
}

/// A zero's exponent: so low that no sum with it reaches zero.
constexpr int16_t kNoExponent = -1000;

SUNFLECK_LANEWISE U32 short_exponents(U32 bits, int32_t bias) {
    return U32(bits != 0 ? exponent_field(bits) - bias : splat(int32_t{kNoExponent})) & 0xFFFFU;
}

void prepare_a(Source tile, Prepared& out) {
    U32 largest{};
    for (uint32_t at = 0; at < kTileElements / kSides; at += kLanes) {
        const uint32_t left = at + at / kFaceElements * kFaceElements;
        U32 exponents{};
#pragma GCC unroll 2
        for (uint32_t side = 0; side < kSides; ++side) {
            const uint32_t first = left + side * kFaceElements;
            const U32 bits = flush_to_zero(load_cells(tile, first));
            store(out.high + first, mid_range::high_a(bits));
            store(out.low + first, mid_range::low_a(bits));
            exponents |= short_exponents(bits, 127) << (side * 16);
            largest = max(largest, bits & kExponent);
        }
        store(out.exponents + left, exponents);
    }
    out.infinite = any(largest == kExponent);
}

void prepare_b(Source tile, bool low_phases, Prepared& out) {
    U32 largest{};
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        const U32 bits = flush_to_zero(load_cells(tile, first));
        store(out.high + first, mid_range::high_b(bits) * mid_range::kAwayFromZero);
        if (low_phases) {
            store(out.low + first, mid_range::low_b(bits) * mid_range::kAwayFromZero);
        }
        const U32 exponents = short_exponents(bits, 0);
        store(out.exponents + first, exponents | exponents << 16);
        largest = max(largest, bits & kExponent);
    }
    out.infinite = any(largest == kExponent);
}

/// Fetches pages into the cache a little at a time, so that the arithmetic hides the wait.
class Prefetcher {
public:
    /// Each product takes at least this many steps.
    static constexpr uint32_t kSteps = 64;

    Prefetcher(std::span<const std::byte* const> pages, size_t products)
        : pages_(pages.data()),
          lines_(pages.size() * kPageLines),
          pace_((lines_ + products * kSteps - 1) / (products * kSteps)) {}

    SUNFLECK_LANEWISE void step(uint32_t steps = 1) {
        for (const size_t end = min(lines_, done_ + pace_ * steps); done_ < end; ++done_) {
            __builtin_prefetch(pages_[done_ / kPageLines] + done_ % kPageLines * kLineBytes, 0, 2);
        }
    }

private:
    static constexpr size_t kLineBytes = 64;
    static constexpr size_t kPageLines = kPrefetchBytes / kLineBytes;

    const std::byte* const* pages_;
    size_t lines_;
    size_t pace_;
    size_t done_ = 0;
};

/// Where a strip starts.
struct Strip {
    uint32_t row;
    uint32_t column;

    SUNFLECK_LANEWISE uint32_t cell(uint32_t line, uint32_t side) const {
        return tile_index(row, column) + line * kFaceSide + side * kFaceElements;
    }
};

/// sums += the terms from inner index `inner` on, which lie in one face of each operand.
template <uint32_t kTerms, uint32_t kRows>
SUNFLECK_LANEWISE void add_terms(F32 (&sums)[kRows][kSides], const float* a, const float* b,
                                 Strip strip, uint32_t inner) {
    a += tile_index(inner, strip.column);
    b += tile_index(strip.row, inner);
#pragma GCC unroll 8
    for (uint32_t turn = 0; turn < kTerms; ++turn) {
        const uint32_t term = turn ^ 1;  // The order of `paired_product`.
        const auto left = load<F32>(a + term * kFaceSide);
        const auto right = load<F32>(a + term * kFaceSide + kFaceElements);
#pragma GCC unroll 8
        for (uint32_t line = 0; line < kRows; ++line) {
            const F32 factor = splat(load<float>(b + line * kFaceSide + term));
            sums[line][0] = pinned(multiply_add(left, factor, sums[line][0]));
            sums[line][1] = pinned(multiply_add(right, factor, sums[line][1]));
        }
    }
}

/// Calls `visit(line, side)` for each vector of a strip, unrolled so that they stay in registers.
template <uint32_t kRows, class Visit>
SUNFLECK_LANEWISE void for_each_vector(Visit visit) {
    SUNFLECK_UNROLL
    for (uint32_t vector = 0; vector < kRows * kSides; ++vector) {
        visit(vector / kSides, vector % kSides);
    }
}
#define SUNFLECK_VECTOR(line, side) [&](uint32_t line, uint32_t side) __attribute__((always_inline))

using Anchors = F32[kGroups][kExactRows][kSides];

/// Finds each group's largest exponent. False if one is outside the middle of the range.
SUNFLECK_LANEWISE bool find_anchors(const Workspace& space, Strip strip, Anchors& anchors) {
    using namespace mid_range;
    I16 outside{};
    for (uint32_t group = 0; group < kGroups; ++group) {
        const uint32_t* a = space.a.exponents + tile_index(group * kGroupTerms, strip.column);
        const uint32_t* b = space.b.exponents + tile_index(strip.row, group * kGroupTerms);
#pragma GCC unroll 4
        for (uint32_t line = 0; line < kExactRows; ++line) {
            I16 largest{};
#pragma GCC unroll 8
            for (uint32_t term = 0; term < kGroupTerms; ++term) {
                largest = max(largest, load<I16>(a + term * kFaceSide) +
                                           I16(splat(b[line * kFaceSide + term])));
            }
            // A group with no exponent above zero is as good as empty: its terms round to nothing.
            outside |= U16(largest - kLowestGroup) > kHighest - kLowestGroup ? largest : I16{};
            const U32 pair = U32(max(largest, splat(int16_t{kLowestDst})) << 7);
            anchors[group][line][0] = anchor(pair << 16);
            anchors[group][line][1] = anchor(pair & kTopHalf);
        }
    }
    return !any(outside);
}

/// False, with Dst untouched, if the strip needs the whole range.
template <DstKind kKind>
bool mid_range_strip(const Workspace& space, Strip strip, DstTile dst, uint32_t phases) {
    Anchors anchors;
    F32 cells[kExactRows][kSides];
    I32 outside{};
    for_each_vector<kExactRows>(SUNFLECK_VECTOR(line, side) {
        cells[line][side] = F32(load_cells(dst, strip.cell(line, side)));
        outside |= mid_range::dst_outside(U32(cells[line][side]));
    });
    if (any(outside) || !find_anchors(space, strip, anchors)) {
        return false;
    }
    for (uint32_t phase = 0; phase < phases; ++phase) {
        const float* a = takes_low_a(phase) ? space.a.low : space.a.high;
        const float* b = takes_low_b(phase) ? space.b.low : space.b.high;
        const float scale = mid_range::kPhaseScale[phase];
#pragma GCC unroll 1
        for (uint32_t group = 0; group < kGroups; group += 2) {
            F32 first[kExactRows][kSides];
            F32 second[kExactRows][kSides];
            for_each_vector<kExactRows>(SUNFLECK_VECTOR(line, side) {
                first[line][side] = anchors[group][line][side];
                second[line][side] = anchors[group + 1][line][side];
            });
            add_terms<kGroupTerms>(first, a, b, strip, group * kGroupTerms);
            add_terms<kGroupTerms>(second, a, b, strip, (group + 1) * kGroupTerms);
            for_each_vector<kExactRows>(SUNFLECK_VECTOR(line, side) {
                const F32 one = anchors[group][line][side];
                const F32 two = anchors[group + 1][line][side];
                cells[line][side] = mid_range::accumulate<kKind>(
                    cells[line][side],
                    {{first[line][side] - one, one}, {second[line][side] - two, two}}, scale);
            });
        }
    }
    for_each_vector<kExactRows>(SUNFLECK_VECTOR(line, side) {
        store_cells(dst, strip.cell(line, side), U32(cells[line][side]));
    });
    return true;
}

void whole_range_strip(Source a, Source b, Strip strip, DstTile dst, uint32_t phases) {
    using namespace whole_range;
    for (uint32_t vector = 0; vector < kExactRows * kSides; ++vector) {
        const uint32_t row = strip.row + vector / kSides;
        const uint32_t column = strip.column + vector % kSides * kFaceSide;
        U32 cell = load_cells(dst, tile_index(row, column));
        for (uint32_t phase = 0; phase < phases; ++phase) {
            Scaled groups[kGroups];
            for (uint32_t index = 0; index < kGroups; ++index) {
                Scaled terms[kGroupTerms];
                for (uint32_t term = 0; term < kGroupTerms; ++term) {
                    const uint32_t inner = index * kGroupTerms + term;
                    terms[term] = product_term(load_cells(a, tile_index(inner, column)),
                                               splat(load_cell(b, tile_index(row, inner))), phase);
                }
                groups[index] = group(terms, dst.kind);
            }
            cell = accumulate(cell, groups[0], groups[1], dst.kind);
            cell = accumulate(cell, groups[2], groups[3], dst.kind);
        }
        store_cells(dst, tile_index(row, column), cell);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define SUNFLECK_FOR_KIND(kind, function)                         \
    ((kind) == DstKind::kBfloat16  ? function<DstKind::kBfloat16> \
     : (kind) == DstKind::kFloat16 ? function<DstKind::kFloat16>  \
                                   : function<DstKind::kFloat32>)
// NOLINTEND(bugprone-macro-parentheses)

void exact_product(Source a, Source b, const Workspace& space, DstTile dst, uint32_t phases,
                   Prefetcher& prefetcher) {
    const bool ordinary = !space.a.infinite && !space.b.infinite;
    const auto try_mid_range = SUNFLECK_FOR_KIND(dst.kind, mid_range_strip);
    for (uint32_t column = 0; column < kFaceSide; column += kLanes) {
        for (uint32_t row = 0; row < kTileSide; row += kExactRows) {
            prefetcher.step(8);
            if (!ordinary || !try_mid_range(space, {row, column}, dst, phases)) {
                whole_range_strip(a, b, {row, column}, dst, phases);
            }
        }
    }
}

/// The cells as floats: where they lie, or else in `room`.
const float* widened(Source tile, float* room) {
    if (tile.wide) {
        return reinterpret_cast<const float*>(tile.cells);
    }
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        store(room + first, load_cells(tile, first));
    }
    return room;
}

/// Loads each strip of Dst, lets `add_products(sums, strip)` work on it, and rounds it back.
template <DstKind kKind, class AddProducts>
SUNFLECK_LANEWISE void for_each_fast_strip(DstTile dst, AddProducts add_products) {
    const DstTile known{dst.cells, kKind};
    for (uint32_t column = 0; column < kFaceSide; column += kLanes) {
        for (uint32_t row = 0; row < kTileSide; row += kFastRows) {
            const Strip strip{row, column};
            F32 sums[kFastRows][kSides];
            if (dst.zero) {
                for_each_vector<kFastRows>(
                    SUNFLECK_VECTOR(line, side) { sums[line][side] = F32{}; });
            } else {
                for_each_vector<kFastRows>(SUNFLECK_VECTOR(line, side) {
                    sums[line][side] = F32(load_cells(known, strip.cell(line, side)));
                });
            }
            add_products(sums, strip);
            for_each_vector<kFastRows>(SUNFLECK_VECTOR(line, side) {
                store_cells(known, strip.cell(line, side), round_to(kKind, U32(sums[line][side])));
            });
        }
    }
}

template <DstKind kKind>
void fast_product(const float* a, const float* b, DstTile dst, Prefetcher& outer) {
    Prefetcher prefetcher = outer;  // A copy stays in registers.
    for_each_fast_strip<kKind>(
        dst, [&](auto& sums, Strip strip) __attribute__((always_inline)) {
#pragma GCC unroll 1
            for (uint32_t inner = 0; inner < kTileSide; inner += 4) {
                prefetcher.step(2);
                add_terms<4>(sums, a, b, strip, inner);
            }
        });
    outer = prefetcher;
}

#if defined(SUNFLECK_ISA_AVX512)

/// AMD's processors multiply and add two bfloat16 terms in the time of one FMA; Intel's gain
/// nothing.
bool has_quick_pairs() {
    static const bool has = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
    return has;
}

/// `fast_product` for narrow operands, straight from where they lie.
template <DstKind kKind>
void paired_product(Source a, Source b, DstTile dst, Prefetcher& outer) {
    Prefetcher prefetcher = outer;
    const U32 interleave = lane_numbers() * 0x10001U + (kFaceSide << 16);
    // In assembly, so that the compiler uses the extension nowhere else.
    const auto add_pairs = [](F32 & sums, __m512i x, U32 y) __attribute__((always_inline)) {
        asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(x), "v"(y));
    };
    for_each_fast_strip<kKind>(
        dst, [&](auto& sums, Strip strip) __attribute__((always_inline)) {
#pragma GCC unroll 1
            for (uint32_t inner = 0; inner < kTileSide; inner += 2) {
                prefetcher.step();
                const std::byte* columns = a.cells + size_t{tile_index(inner, 0)} * 2;
                const std::byte* factors = b.cells + size_t{tile_index(strip.row, inner)} * 2;
                const auto left =
                    _mm512_permutexvar_epi16(__m512i(interleave), load<__m512i>(columns));
                const auto right = _mm512_permutexvar_epi16(
                    __m512i(interleave), load<__m512i>(columns + size_t{kFaceElements} * 2));
#pragma GCC unroll 8
                for (size_t line = 0; line < kFastRows; ++line) {
                    const U32 pair = splat(load<uint32_t>(factors + line * kFaceSide * 2));
                    add_pairs(sums[line][0], left, pair);
                    add_pairs(sums[line][1], right, pair);
                }
            }
        });
    outer = prefetcher;
}

#endif

}  // namespace

void matmul(std::span<const Source> rows, std::span<const Source> columns, const DstTile* dst,
            Precision precision, std::span<const std::byte* const> upcoming) {
    Prefetcher prefetcher(upcoming, rows.size() * columns.size());
#if defined(SUNFLECK_ISA_AVX512)
    if (precision.fast && !rows[0].wide && !columns[0].wide && has_quick_pairs()) {
        for (const Source& row : rows) {
            for (const Source& column : columns) {
                SUNFLECK_FOR_KIND(dst->kind, paired_product)(column, row, *dst, prefetcher);
                ++dst;
            }
        }
        return;
    }
#endif
    Workspace& space = workspace();
    const Source* ready_a = nullptr;
    const float* floats_a = nullptr;
    const float* floats_b = nullptr;
    for (size_t row = 0; row < rows.size(); ++row) {
        if (precision.fast) {
            floats_b = widened(rows[row], space.b.high);
        } else {
            prepare_b(rows[row], precision.phases > 2, space.b);
        }
        for (size_t step = 0; step < columns.size(); ++step) {
            // Back and forth, so that each row starts with the column that is prepared already.
            const size_t column = row % 2 == 0 ? step : columns.size() - 1 - step;
            const Source& a = columns[column];
            const DstTile out = dst[row * columns.size() + column];
            if (precision.fast) {
                if (&a != ready_a) {
                    floats_a = widened(a, space.a.high);
                }
                SUNFLECK_FOR_KIND(out.kind, fast_product)(floats_a, floats_b, out, prefetcher);
            } else {
                if (&a != ready_a) {
                    prepare_a(a, space.a);
                }
                exact_product(a, rows[row], space, out, precision.phases, prefetcher);
            }
            ready_a = &a;
        }
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
