#include <cmath>

#include "math/every_isa.hpp"
#include "math/scalar_card.hpp"
#include "math/test_tiles.hpp"

namespace sunfleck::math {
namespace {

struct Exponents {
    int lowest;
    int highest;
};

/// Exponent fields of the two operands and of Dst.
struct Ranges {
    Exponents a, b, dst;
};

// Ordinary values; sums that cancel; each edge of the floating-point short cut; underflow;
// overflow; and anything at all, denormals and exponent 255 included.
constexpr Ranges kRanges[] = {
    {{120, 130}, {120, 130}, {115, 135}},
    {{127, 127}, {127, 128}, {126, 131}},
    {{110, 140}, {110, 140}, {90, 165}},
    {{101, 103}, {102, 104}, {40, 80}},
    {{36, 44}, {36, 44}, {36, 44}},
    {{170, 173}, {170, 174}, {205, 219}},
    {{215, 225}, {215, 225}, {215, 225}},
    {{0, 6}, {240, 254}, {110, 130}},
    {{240, 254}, {0, 6}, {110, 130}},
    {{58, 72}, {58, 72}, {0, 12}},
    {{0, 3}, {0, 3}, {0, 3}},
    {{186, 194}, {186, 194}, {248, 255}},
    {{252, 255}, {252, 255}, {250, 255}},
    {{0, 255}, {0, 255}, {0, 255}},
};
constexpr Ranges kHalfRanges[] = {{{113, 143}, {113, 143}, {113, 143}},
                                  {{116, 124}, {116, 124}, {113, 118}},
                                  {{125, 129}, {125, 129}, {120, 135}}};

struct Trial {
    DstKind kind;
    scalar_card::Dst rules;
    bool wide_sources;
    bool zero;
    Precision precision;
    Matrix a, b, before;

    uint32_t start(uint32_t i) const { return zero ? 0 : before[i]; }
};

/// Compares `run(a, b, dst)` on every instruction set with `expect(trial, index)`, over every
/// range, kind of Dst and width of operand. Each takes `repeats` turns at the fidelities.
template <class Run, class Expect>
void compare_with_scalar(int repeats, Run run, Expect expect) {
    std::mt19937 random(7);
    const auto try_one = [&](const Ranges& ranges, DstKind kind, scalar_card::Dst rules,
                             bool wide) {
        const int bits = wide ? 10 : 7;
        const Trial trial{
            kind,
            rules,
            wide,
            random() % 2 == 0,
            {static_cast<uint8_t>(1 + random() % 4)},
            random_matrix(random, bits, ranges.a.lowest, ranges.a.highest),
            random_matrix(random, bits, ranges.b.lowest, ranges.b.highest),
            random_matrix(random, rules.bits - 1, ranges.dst.lowest, ranges.dst.highest)};
        Matrix expected;
        for (uint32_t i = 0; i < kTileElements; ++i) {
            expected[i] = expect(trial, i);
        }
        const Cells a(trial.a, wide), b(trial.b, wide);
        on_every_isa([&] {
            Cells dst(trial.before, kind != DstKind::kBfloat16);
            run(a.source(), b.source(), dst.dst(kind, trial.zero), trial.precision);
            ASSERT_EQ(dst.matrix(), expected)
                << "exponents from " << ranges.a.lowest << ", Dst of " << rules.bits << " bits";
        });
    };
    for (int turn = 0; turn < repeats; ++turn) {
        for (const Ranges& ranges : kRanges) {
            try_one(ranges, DstKind::kBfloat16, scalar_card::kBfloat16, false);
            try_one(ranges, DstKind::kFloat32, scalar_card::kFloat32, false);
            try_one(ranges, DstKind::kFloat32, scalar_card::kFloat32, true);
        }
        for (const Ranges& ranges : kHalfRanges) {
            try_one(ranges, DstKind::kFloat16, scalar_card::kFloat16, true);
        }
    }
}

#if defined(__SANITIZE_ADDRESS__)
constexpr int kTurns = 1;
#else
constexpr int kTurns = 6;
#endif

TEST(MatrixUnit, AddAndSubtractAreBitExact) {
    for (const uint32_t negate : {0U, 0x80000000U}) {
        compare_with_scalar(
            2 * kTurns,
            [&](Source a, Source b, DstTile dst, Precision p) { add(a, b, negate != 0, dst, p); },
            [&](const Trial& t, uint32_t i) {
                return scalar_card::add(t.a[i], t.b[i] ^ negate, t.start(i), t.rules);
            });
    }
}

TEST(MatrixUnit, MultiplyIsBitExact) {
    compare_with_scalar(3 * kTurns, multiply, [](const Trial& t, uint32_t i) {
        return scalar_card::multiply(t.a[i], t.b[i], t.start(i), t.precision.phases, t.rules);
    });
}

TEST(MatrixUnit, MatmulIsBitExact) {
    compare_with_scalar(
        kTurns,
        [](Source a, Source b, DstTile dst, Precision p) {
            matmul({&b, 1}, {&a, 1}, &dst, p);
        },
        [](const Trial& t, uint32_t i) {
            return scalar_card::matmul(&t.b[i / 32 * 32], &t.a[i % 32], t.start(i),
                                       t.precision.phases, t.rules);
        });
}

TEST(MatrixUnit, ABlockIsEveryRowTimesEveryColumn) {
    std::mt19937 random(8);
    std::vector<Cells> tiles;
    std::vector<Source> sources;
    tiles.reserve(5);
    sources.reserve(5);
    for (int i = 0; i < 5; ++i) {
        sources.push_back(tiles.emplace_back(random_matrix(random, 7, 120, 130), false).source());
    }
    for (const bool fast : {false, true}) {
        std::vector<Cells> block(6, Cells({}, false));
        std::vector<DstTile> dst;
        dst.reserve(block.size());
        for (Cells& tile : block) {
            dst.push_back(tile.dst(DstKind::kBfloat16));
        }
        matmul({sources.data(), 3}, {&sources[3], 2}, dst.data(), {2, fast});
        for (size_t i = 0; i < block.size(); ++i) {
            Cells alone({}, false);
            const DstTile one = alone.dst(DstKind::kBfloat16);
            matmul({&sources[i / 2], 1}, {&sources[3 + i % 2], 1}, &one, {2, fast});
            EXPECT_EQ(block[i].matrix(), alone.matrix());
        }
    }
}

TEST(MatrixUnit, FastNumericsAreFloat32RoundedIntoDst) {
    std::mt19937 random(9);
    // So few bits that every float32 sum is exact, in any order.
    const Matrix x = random_matrix(random, 3, 125, 129), y = random_matrix(random, 3, 125, 129);
    const Matrix before = random_matrix(random, 7, 127, 130);
    for (const auto& [kind, wide_sources] : {std::pair{DstKind::kBfloat16, false},
                                             {DstKind::kFloat32, false},
                                             {DstKind::kFloat32, true}}) {
        const bool wide = kind == DstKind::kFloat32;
        const Cells x_cells(x, wide_sources), y_cells(y, wide_sources);
        const Source a = x_cells.source(), b = y_cells.source();
        const auto check = [&, kind = kind](auto run, auto expect) {
            on_every_isa([&] {
                Cells dst(before, wide);
                run(dst.dst(kind));
                const Matrix result = dst.matrix();
                for (uint32_t i = 0; i < kTileElements; ++i) {
                    const float exact = as_float(before[i]) + expect(i);
                    ASSERT_EQ(as_float(result[i]), wide ? exact : bf16_value(bf16_bits(exact)));
                }
            });
        };
        check(
            [&](DstTile dst) {
                add(a, b, true, dst, {1, true});
            },
            [&](uint32_t i) { return as_float(x[i]) - as_float(y[i]); });
        check(
            [&](DstTile dst) {
                multiply(a, b, dst, {1, true});
            },
            [&](uint32_t i) { return as_float(x[i]) * as_float(y[i]); });
        check(
            [&](DstTile dst) {
                matmul({&a, 1}, {&b, 1}, &dst, {1, true});
            },
            [&](uint32_t i) {
                float sum = 0;
                for (uint32_t k = 0; k < 32; ++k) {
                    sum += as_float(x[i / 32 * 32 + k]) * as_float(y[k * 32 + i % 32]);
                }
                return sum;
            });
    }
}

TEST(MatrixUnit, ReductionsLeaveTheirResultsOnTheEdgeAndAccumulate) {
    std::mt19937 random(10);
    Matrix values = random_matrix(random, 4, 125, 129), halves{};
    for (uint32_t i = 0; i < 32; ++i) {
        values[i] = values[i * 32] = 0xC0400000;
        halves[i] = halves[512 + i] = 0x3F000000;
    }
    const Cells tile(values, false), scaler(halves, false);
    on_every_isa([&] {
        for (const Reduction over :
             {Reduction::kEachRow, Reduction::kEachColumn, Reduction::kWholeTile}) {
            std::array<float, kTileElements> sums{}, largest{};
            std::array<bool, kTileElements> seen{};
            for (uint32_t i = 0; i < kTileElements; ++i) {
                const uint32_t at = over == Reduction::kEachRow      ? i / 32 * 32
                                    : over == Reduction::kEachColumn ? i % 32
                                                                     : 0;
                sums[at] += as_float(values[i]) * (over == Reduction::kWholeTile ? 0.5F : 1);
                const float scaled =
                    as_float(values[i]) * (over == Reduction::kWholeTile ? 0.25F : 0.5F);
                largest[at] = seen[at] ? std::max(largest[at], scaled) : scaled;
                seen[at] = true;
            }
            Cells sum(values, true), top(values, true);
            for (const bool zero : {true, false}) {
                reduce_sum(tile.source(), scaler.source(), over, sum.dst(DstKind::kFloat32, zero),
                           {});
                reduce_max(tile.source(), scaler.source(), over, top.dst(DstKind::kFloat32, zero));
            }
            EXPECT_EQ(sum.matrix(), std::bit_cast<Matrix>(sums));
            EXPECT_EQ(top.matrix(), std::bit_cast<Matrix>(largest));
        }
    });
}

}  // namespace
}  // namespace sunfleck::math
