// Comparisons, reductions, gathers, transposes and sorts, against plain loops.
#include <cmath>
#include <map>
#include <numeric>

#include "vector_trial.hpp"

namespace vector_routines_test {

using namespace vector_trial;

/// Small whole numbers, many of them equal, whose sums are exact even in half.
template <class T>
Image small_numbers(std::mt19937& random) {
    return Image::of<T>([&] { return static_cast<float>(random() % 7) - 3; });
}

template <class T>
using Index = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;

/// One that has no form with a count.
Trial masked_trial(std::mt19937& random, uint32_t size) {
    for (;;) {
        if (const Trial trial(random, size, size); trial.way != Way::kCount) {
            return trial;
        }
    }
}

template <class T>
void check_compare_and_select() {
    std::mt19937 random(sizeof(T));
    const Image before = small_numbers<T>(random);
    for (int round = 0; round < 18; ++round) {
        const Trial t(random, sizeof(T), sizeof(T));
        const auto [d, a, b] = t.operands;
        const auto mode = static_cast<CMPMODE>(round % 6);
        const bool scalar = round / 6 == 1;
        const auto second = [&, b = b](int repeat, int lane) -> float {
            return scalar ? T(1) : before.get<T>(b.address(repeat, lane));
        };
        Image expected = before;
        for (int i = 0; i < t.repeats * t.lanes; ++i) {
            const float x = before.get<T>(a.address(i / t.lanes, i % t.lanes));
            const float y = second(i / t.lanes, i % t.lanes);
            const bool results[] = {x<y, x> y, x == y, x <= y, x >= y, x != y};
            uint8_t& byte = expected.bytes[3 * kRegion + i / 8];
            byte = (byte & ~(1 << i % 8)) | (results[round % 6] ? 1 : 0) << i % 8;
        }
        const auto select_mode = static_cast<SELMODE>(round / 6);
        for (const auto& [repeat, lane] : t.elements()) {
            const int bit =
                (select_mode == SELMODE::VSEL_CMPMASK_SPR ? 0 : repeat * t.lanes) + lane;
            const bool first = (expected.bytes[3 * kRegion + bit / 8] >> bit % 8 & 1) != 0;
            expected.put<T>(d.address(repeat, lane), first ? before.get<T>(a.address(repeat, lane))
                                                           : T(second(repeat, lane)));
        }
        const LocalTensor<T> x[] = {d.tensor<T>(), a.tensor<T>(), b.tensor<T>()};
        const auto bits = region<uint8_t>(3);
        const auto select = [&](const auto& other) {
            t.issue([&] { Select(x[0], bits, x[1], other, select_mode, t.count); },
                    [&](auto sets, auto mask) {
                        Select<T, uint8_t, sets()>(x[0], bits, x[1], other, select_mode, mask,
                                                   t.repeats, t.binary());
                    });
        };
        ASSERT_EQ(expected.difference(before.after([&] {
            if (scalar) {
                Compares(bits, x[1], T(1), mode, 0, t.repeats, t.unary());
                select(T(1));
            } else {
                Compare(bits, x[1], x[2], mode, 0, t.repeats, t.binary());
                select(x[2]);
            }
        })),
                  -1)
            << "round " << round;
    }
}

TEST(VectorRoutines, CompareAndSelect) {
    on_each_isa([] {
        check_compare_and_select<half>();
        check_compare_and_select<float>();
    });
}

TEST(VectorRoutines, NanIsUnequalToAllAndWinsAReduction) {
    Image before = Image::of<float>([] { return -0.0F; });
    before.put(4 * 3, 0.0F);
    before.put(4 * 21, NAN);
    before.put(4 * 40, NAN);
    on_each_isa([&] {
        const Image after = before.after([] {
            for (uint32_t mode = 0; mode < 6; ++mode) {
                Compares(region<uint8_t>(1)[32 * mode], region<float>(0), 0, CMPMODE(mode), 64);
            }
            WholeReduceMax(region<float>(2), region<float>(0), 64, 1, 1, 1, 8);
            WholeReduceMax(region<float>(3), region<float>(0), 21, 1, 1, 1, 8);
        });
        constexpr uint64_t kNans = 1ULL << 21 | 1ULL << 40;
        constexpr uint64_t kByMode[] = {0, 0, ~kNans, ~kNans, ~kNans, kNans};
        for (uint32_t mode = 0; mode < 6; ++mode) {
            EXPECT_EQ(after.get<uint64_t>(kRegion + 32 * mode), kByMode[mode]) << mode;
        }
        EXPECT_TRUE(std::isnan(after.get<float>(2 * kRegion)));
        EXPECT_EQ(after.get<uint32_t>(2 * kRegion + 4), 21);
        EXPECT_EQ(after.get<uint64_t>(3 * kRegion), 0x8000'0000U) << "the first zero, at index 0";
    });
}

TEST(VectorRoutines, StayInsideTheirBuffersAndRepeats) {
    const auto small = [] { return LocalMemAllocator().Alloc<float>(8); };
    const LocalTensor<float> large = region<float>(1);
    EXPECT_EQ(warnings_of([&] { ReduceMax(large, large, small(), 256); }), "");
    expect_words(warnings_of([&] { ReduceMax(large, large, small(), 257); }),
                 {"[beyond-buffer]", "writes UB bytes 0x0 to 0x27"});
    expect_words(warnings_of([&] {
                     Brcb(small(), large, 1, {1, 8});
                 }),
                 {"[beyond-buffer]", "writes UB bytes 0x0 to 0xff", "ends 32 bytes after"});
    for (const auto& reads : std::initializer_list<std::function<void()>>{
             [&] { ReduceSum(large, small(), large, 9); }, [&] { Abs(large, small(), 9); },
             [&] { small().GetValue(8); }}) {
        expect_words(warnings_of(reads), {"[beyond-buffer]", "it reads UB bytes", "to 0x23"});
    }
    expect_words(findings_of({}, [&] { WholeReduceSum(large, large, 1, 256, 1, 1, 1); }),
                 {"[bad-parameter]", "repeatTime is 256, outside 0 to 255"});
}

TEST(VectorRoutines, TheCompareRegisterCanBeReadAndSelectedBy) {
    std::mt19937 random(1);
    const Image before = small_numbers<float>(random);
    const Image after = before.after([] {
        Compare(region<float>(0), region<float>(1), CMPMODE::GT, 64, {});
        GetCmpMask(region<uint8_t>(3));
        SetCmpMask(region<uint8_t>(3));
        Select<float, SELMODE::VSEL_CMPMASK_SPR>(region<float>(2), region<float>(0),
                                                 region<float>(1), 1, {});
    });
    for (uint32_t i = 0; i < 64; ++i) {
        const auto a = before.get<float>(4 * i);
        const auto b = before.get<float>(kRegion + 4 * i);
        EXPECT_EQ((after.get<uint64_t>(3 * kRegion) >> i & 1) != 0, a > b);
        EXPECT_EQ(after.get<float>(2 * kRegion + 4 * i), std::max(a, b));
    }
}

/// The result and the first index of each group of `width` lanes, by repeat and group.
template <class T>
std::map<std::pair<int, int>, std::pair<float, int>> reduced(const Image& image, const Trial& t,
                                                             int width, ReduceType type) {
    std::map<std::pair<int, int>, std::pair<float, int>> groups;
    for (const auto& [repeat, lane] : t.elements()) {
        const float value = image.get<T>(t.operands[1].address(repeat, lane));
        const auto [entry, is_new] = groups.try_emplace({repeat, lane / width}, value, lane);
        auto& [result, index] = entry->second;
        if (type == ReduceType::SUM) {
            result += is_new ? 0 : value;
        } else if (type == ReduceType::MAX ? value > result : value < result) {
            entry->second = {value, lane};
        }
    }
    return groups;
}

template <class T, ReduceType kType>
void check_reductions() {
    std::mt19937 random(sizeof(T) + static_cast<int>(kType));
    const Image before = small_numbers<T>(random);
    for (int round = 0; round < 12; ++round) {
        const Trial t = masked_trial(random, sizeof(T));
        const Trial::Operand& a = t.operands[1];
        const int step = 1 + round % 3;
        const auto order = kType == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE
                                                    : static_cast<ReduceOrder>(round % 4);
        Image expected = before;
        for (const auto& [where, result] : reduced<T>(before, t, 32 / sizeof(T), kType)) {
            expected.put<T>((where.first * step * 8 + where.second) * sizeof(T), result.first);
        }
        for (const auto& [where, result] : reduced<T>(before, t, t.lanes, kType)) {
            const uint32_t at = 2 * kRegion;
            const uint32_t nth = where.first * step;
            if (order == ReduceOrder::ORDER_ONLY_VALUE) {
                expected.put<T>(at + nth * sizeof(T), result.first);
            } else if (order == ReduceOrder::ORDER_ONLY_INDEX) {
                expected.put<uint32_t>(at + nth * 4, result.second);
            } else {
                const uint32_t value = order == ReduceOrder::ORDER_VALUE_INDEX ? 0 : 1;
                expected.put<T>(at + (2 * nth + value) * sizeof(T), result.first);
                expected.put<Index<T>>(at + (2 * nth + 1 - value) * sizeof(T), result.second);
            }
        }
        for (const auto& [where, result] : reduced<T>(before, t, 2, ReduceType::SUM)) {
            expected.put<T>(3 * kRegion + where.first * step * 128 + where.second * sizeof(T),
                            result.first);
        }
        ASSERT_EQ(expected.difference(before.after([&] {
            t.issue([] {},
                    [&](auto sets, auto mask) {
                        ReduceDataBlock<kType, T, T, sets()>(region<T>(0), a.tensor<T>(), mask,
                                                             t.repeats, step, a.block, a.repeat);
                        ReduceRepeat<kType, T, T, sets()>(region<T>(2), a.tensor<T>(), mask,
                                                          t.repeats, step, a.block, a.repeat,
                                                          order);
                        PairReduceSum<T, sets()>(region<T>(3), a.tensor<T>(), t.repeats, mask, step,
                                                 a.block, a.repeat);
                    });
        })),
                  -1)
            << "round " << round;
    }
}

TEST(VectorRoutines, ReductionsOfPairsBlocksAndRepeats) {
    on_each_isa([] {
        check_reductions<half, ReduceType::SUM>();
        check_reductions<half, ReduceType::MAX>();
        check_reductions<float, ReduceType::SUM>();
        check_reductions<float, ReduceType::MIN>();
    });
}

TEST(VectorRoutines, ReductionsOfWholeTensors) {
    std::mt19937 random(2);
    const Image before =
        Image::of<float>([&] { return static_cast<float>(random() % 2001) - 1000; });
    for (int round = 0; round < 8; ++round) {
        const int count = 1 + static_cast<int>(random() % 1000);
        std::vector<float> values(count);
        std::memcpy(values.data(), before.bytes.data(), count * sizeof(float));
        float accumulated = 0;
        const auto out = region<float>(1);
        const Image after = before.after([&] {
            ReduceSum(out, region<float>(0), region<float>(2), count);
            accumulated = GetReduceRepeatSumSpr<float>();
            ReduceMax(out[8], region<float>(0), region<float>(2), count, true);
            ReduceMin(out[16], region<float>(0), region<float>(2), count, true);
            ReduceSum(out[24], region<float>(0), region<float>(2), 1, std::min(count, 100), 1);
        });
        const auto most = std::max_element(values.begin(), values.end());
        const auto least = std::min_element(values.begin(), values.end());
        float first_of_blocks = 0;
        for (int block = 0; block < std::min(count, 100); ++block) {
            first_of_blocks += before.get<float>(32 * block);
        }
        EXPECT_EQ(after.get<float>(kRegion), std::accumulate(values.begin(), values.end(), 0.0F));
        EXPECT_EQ(after.get<float>(kRegion), accumulated);
        EXPECT_EQ(after.get<float>(kRegion + 32), *most);
        EXPECT_EQ(after.get<int32_t>(kRegion + 36), most - values.begin());
        EXPECT_EQ(after.get<float>(kRegion + 64), *least);
        EXPECT_EQ(after.get<int32_t>(kRegion + 68), least - values.begin());
        EXPECT_EQ(after.get<float>(kRegion + 96), first_of_blocks);
    }
}

TEST(VectorRoutines, HalvesAreSummedPairwise) {
    Image before;
    before.put(0, half(2048.0F));
    before.put(4, half(1.0F));
    before.put(6, half(1.0F));
    // From left to right, each 1 would be rounded away.
    EXPECT_EQ(before.after([] { WholeReduceSum(region<half>(1), region<half>(0), 4, 1, 1, 1, 8); })
                  .get<half>(kRegion),
              2050);
}

TEST(VectorRoutines, HalvesSaturateAtEachStepOnRequest) {
    Image before;
    for (const auto& [lane, value] : {std::pair{0, 60000.0F},
                                      {1, 60000},
                                      {2, -30000},
                                      {3, 96},
                                      {128, 60000},
                                      {256, 65504},
                                      {257, INFINITY}}) {
        before.put(2 * lane, half(value));
    }
    const auto results = [&](bool saturates) {
        const Image after = before.after([&] {
            const auto to = region<half>(1);
            const auto from = region<half>(0);
            SetSaturationFlag<SaturationMode::FLOAT>(saturates);
            BlockReduceSum(to, from, 1, 4, 1, 1, 8);
            ReduceSum(to[16], from, region<half>(2), 129);
            BlockReduceMax(to[32], from[256], 1, 2, 1, 1, 8);
            WholeReduceMax(to[48], from[256], 2, 1, 1, 1, 8);
            CreateVecIndex(to[64], half(65504.0F), 32);
        });
        EXPECT_EQ(after.get<uint16_t>(kRegion + 2 * 49), 1) << "the lane of the maximum";
        std::vector<float> values;
        for (const uint32_t lane : {0, 16, 32, 48, 95}) {
            values.push_back(after.get<half>(kRegion + 2 * lane));
        }
        return values;
    };
    // 65,504 - 29,904 lies midway between two halves.
    EXPECT_EQ(results(true), (std::vector<float>{35584, 65504, 65504, 65504, 65504}));
    EXPECT_EQ(results(false), std::vector<float>(5, INFINITY));
}

template <class T>
void check_gathers() {
    constexpr uint32_t kLanes = 256 / sizeof(T);
    std::mt19937 random(sizeof(T));
    Image before = Image::of<uint32_t>([&] { return random(); });
    for (uint32_t i = 0; i < 512; ++i) {
        before.put<uint32_t>(2 * kRegion + 4 * i, random() % 100 * 32);
        before.put<uint32_t>(2 * kRegion + 2048 + 4 * i, random() % 900 * sizeof(T));
    }
    const auto source = [&](uint32_t byte) { return before.get<T>(kRegion + byte); };
    const auto expect = [&](const char* name, const std::function<void()>& call,
                            const std::function<void(Image&)>& loop) {
        Image expected = before;
        loop(expected);
        EXPECT_EQ(expected.difference(before.after(call)), -1) << name << " of " << sizeof(T);
    };
    const auto to = region<T>(0);
    const auto from = region<T>(1);
    expect(
        "Gather", [&] { Gather(to, from, region<uint32_t>(2)[512], 64, 301); },
        [&](Image& image) {
            for (uint32_t i = 0; i < 301; ++i) {
                image.put(i * sizeof(T),
                          source(64 + before.get<uint32_t>(2 * kRegion + 2048 + 4 * i)));
            }
        });
    const auto blocks = [&](Image& image, const std::function<T(uint32_t, uint32_t)>& element) {
        for (uint32_t block = 0; block < 3 * 8; ++block) {
            for (uint32_t byte = 0; byte < 32; byte += sizeof(T)) {
                image.put((block / 8 * 20 + block % 8 * 2) * 32 + byte, element(block, byte));
            }
        }
    };
    expect(
        "Gatherb",
        [&] {
            Gatherb(to, from, region<uint32_t>(2), 3, {2, 20});
        },
        [&](Image& image) {
            blocks(image, [&](uint32_t block, uint32_t byte) {
                return source(before.get<uint32_t>(2 * kRegion + 4 * block) + byte);
            });
        });
    expect(
        "Brcb",
        [&] {
            Brcb(to, from, 3, {2, 20});
        },
        [&](Image& image) {
            blocks(image,
                   [&](uint32_t block, uint32_t /*byte*/) { return source(block * sizeof(T)); });
        });
    for (uint8_t pattern = 0; pattern <= 7; ++pattern) {
        const uint32_t count = pattern % 2 == 0 ? kLanes + 9 : kLanes;
        uint64_t kept = 0;
        uint32_t expected_count = 0;
        const GatherMaskParams params(1, 3, 11, 2);
        expect(
            "GatherMask",
            [&] {
                pattern == 0 ? GatherMask(to, from, region<T>(3), true, count, params, kept)
                             : GatherMask(to, from, pattern, count != kLanes, count, params, kept);
            },
            [&](Image& image) {
                for (uint32_t i = 0; i < 3 * count; ++i) {
                    const uint32_t lane = i % count;
                    const bool keeps =
                        pattern == 0
                            ? (before.bytes[3 * kRegion + i / count * 64 + lane / 8] >> lane % 8 &
                               1) != 0
                        : pattern < 3 ? lane % 2 == pattern - 1U
                                      : pattern == 7 || lane % 4 == pattern - 3U;
                    if (keeps) {
                        image.put(expected_count++ * sizeof(T),
                                  source(i / count * 11 * 32 + lane * sizeof(T)));
                    }
                }
            });
        EXPECT_EQ(kept, expected_count);
    }
    using Signed = std::make_signed_t<T>;
    expect(
        "CreateVecIndex", [] { CreateVecIndex(region<Signed>(0), -5, 301); },
        [&](Image& image) {
            for (uint32_t i = 0; i < 301; ++i) {
                image.put<Signed>(i * sizeof(T), i - 5);
            }
        });
    expect(
        "Transpose",
        [&] {
            Transpose(to, from, region<uint8_t>(3),
                      {2, 5, 3, 8, TransposeType::TRANSPOSE_NCHW2NHWC});
        },
        [&](Image& image) {
            for (uint32_t i = 0; i < 2 * 5 * 24; ++i) {
                image.put((i / 120 * 120 + i % 24 * 5 + i / 24 % 5) * sizeof(T),
                          source(i * sizeof(T)));
            }
        });
}

TEST(VectorRoutines, GathersAndBroadcasts) {
    check_gathers<uint16_t>();
    check_gathers<uint32_t>();
}

template <class T>
void check_block_transposes() {
    std::mt19937 random(sizeof(T));
    const Image before = Image::of<uint32_t>([&] { return random(); });
    uint64_t targets[16];
    uint64_t sources[16];
    for (uint64_t i = 0; i < 16; ++i) {
        targets[i] = (i * 7 % 16) * 32;
        sources[i] = kRegion + random() % 60 * 32;
    }
    Image expected = before;
    for (uint32_t repeat = 0; repeat < 2; ++repeat) {
        for (uint32_t row = 0; row < 16; ++row) {
            for (uint32_t column = 0; column < std::min<size_t>(32 / sizeof(T), 16); ++column) {
                const uint32_t target =
                    sizeof(T) == 4 ? targets[2 * column + row / 8] + row % 8 * 4
                                   : targets[column] + row * sizeof(T) + (sizeof(T) == 1 ? 16 : 0);
                expected.put(target + repeat * 20 * 32,
                             before.get<T>(sources[row] + column * sizeof(T) + repeat * 3 * 32));
            }
        }
    }
    EXPECT_EQ(expected.difference(before.after([&] {
        TransDataTo5HD<T>(targets, sources, {true, false, 2, 20, 3});
    })),
              -1);
}

TEST(VectorRoutines, TransposesOfBlocks) {
    check_block_transposes<uint8_t>();
    check_block_transposes<uint16_t>();
    check_block_transposes<uint32_t>();
    uint16_t next = 0;
    const Image square = Image::of<uint16_t>([&] { return next++; }).after([] {
        Transpose(region<half>(0), region<half>(0));
    });
    for (uint32_t i = 0; i < 256; ++i) {
        ASSERT_EQ(square.get<uint16_t>(2 * i), i % 16 * 16 + i / 16);
    }
}

template <class T>
void check_sorts() {
    std::mt19937 random(sizeof(T));
    const Image before = small_numbers<T>(random);
    std::vector<uint32_t> order(128);
    std::iota(order.begin(), order.end(), 0);
    const auto score = [&](uint32_t i) -> float { return before.get<T>(i * sizeof(T)); };
    std::stable_sort(order.begin(), order.end(),
                     [&](uint32_t a, uint32_t b) { return score(a) > score(b); });
    uint16_t taken[4] = {};
    const Image after = before.after([&] {
        const auto runs = region<T>(2);
        CreateVecIndex(region<int32_t>(1), 0, 128);
        Sort32(runs, region<T>(0), region<uint32_t>(1), 4);
        const MrgSortSrcList<T> lists(runs, runs[GetSortLen<T>(32)], runs[GetSortLen<T>(64)],
                                      runs[GetSortLen<T>(96)]);
        const uint16_t lengths[] = {32, 32, 32, 32};
        MrgSort(region<T>(3), lists, {lengths, false, 15, 1});
        MrgSort(region<T>(1), lists, {lengths, true, 7, 1});
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    });
    uint16_t expected[4] = {};
    for (uint32_t i = 0; i < 128; ++i) {
        ASSERT_EQ(after.get<uint32_t>(3 * kRegion + 8 * i + 4), order[i]);
        ASSERT_EQ(after.get<T>(3 * kRegion + 8 * i), score(order[i]));
        expected[order[i] / 32] +=
            order[i] < 96 && *std::max_element(expected, expected + 4) < 32 ? 1 : 0;
    }
    EXPECT_TRUE(std::equal(taken, taken + 4, expected));
}

TEST(VectorRoutines, SortsAreStableAndLargestFirst) {
    check_sorts<half>();
    check_sorts<float>();
}

TEST(VectorRoutines, AreCheckedByTheBytesThatTheyTouch) {
    const Gm<float> in(64, 1);
    const Gm<float> out(64);
    const auto gather_while_loading = [&](uint32_t offset) {
        return findings_of({}, [&] {
            Duplicate(region<uint32_t>(2), offset, 8);
            DataCopy(region<float>(1)[8], in.tensor(), 8);
            Gather(region<float>(0), region<float>(1), region<uint32_t>(2), 0, 8);
        });
    };
    EXPECT_EQ(gather_while_loading(28), "");
    expect_words(gather_while_loading(32), {"[race]", "(Gather)", "(DataCopy)"});
    expect_words(gather_while_loading(30), {"[misaligned]", "Gather"});
    expect_words(gather_while_loading(kUbBytes), {"[out-of-range]", "Gather"});

    const auto sum_of = [&](int count) {
        return findings_of({}, [&] {
            Duplicate(region<float>(1), 1, 10);
            WholeReduceSum(region<float>(0), region<float>(1), count, 1, 1, 1, 8);
            out.tensor().SetValue(16 * GetBlockIdx(), region<float>(0).GetValue(0));
        });
    };
    EXPECT_EQ(sum_of(10), "");
    expect_words(sum_of(11), {"[unwritten-data]", "WholeReduceSum"});
}

TEST(VectorRoutines, LanesPastTheDataSpoilNoComparison) {
    const Gm<float> out(64);
    EXPECT_EQ(findings_of({},
                          [&] {
                              Duplicate(region<float>(0), -2, 13);
                              Compares(region<uint8_t>(1), region<float>(0), 0, CMPMODE::GT, 64);
                              Select(region<float>(0), region<uint8_t>(1), region<float>(0), 5,
                                     SELMODE::VSEL_TENSOR_SCALAR_MODE, 13);
                              drain();
                              DataCopyPad(out.tensor(), region<float>(0),
                                          DataCopyExtParams(1, 13 * 4, 0, 0, 0));
                          }),
              "");
    EXPECT_EQ(out[12], 5);
}

}  // namespace vector_routines_test
