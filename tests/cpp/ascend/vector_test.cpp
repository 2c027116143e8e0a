// The vector instruction, with seeded random masks, repeats and strides, against a loop over its
// elements: its results, the bytes that it counts as touching, and its time.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "vector_trial.hpp"

namespace vector_test {

using namespace AscendC;
using namespace card_test;
using sunfleck::ascend::launch;
using sunfleck::ascend::settings;

using namespace vector_trial;

template <class T>
void duplicate_seven(const Trial& t) {
    const Trial::Operand& to = t.operands[0];
    t.issue([&] { Duplicate(to.tensor<T>(), T(7), t.count); },
            [&](auto sets, auto mask) {
                Duplicate<T, sets()>(to.tensor<T>(), T(7), mask, t.repeats, to.block, to.repeat);
            });
}

constexpr auto kAddHalves = OF_TENSORS(Add, half);

template <class To, class From>
void check_results(void (*call)(const Trial&), double (*formula)(double, double)) {
    std::mt19937 random(sizeof(To) + 8 * sizeof(From));
    const Gm<From> in(3 * kRegion / sizeof(From));
    const Gm<uint8_t> out(3 * kRegion);
    for (uint32_t i = 0; i < 3 * kRegion / sizeof(From); ++i) {
        in[i] = static_cast<From>((static_cast<float>(random() % 200'000) - 100'000) / 997);
    }
    for (int round = 0; round < 40; ++round) {
        const Trial trial(random, sizeof(To), sizeof(From));
        const auto report = launch(1, {}, [&] {
            if (GetSubBlockIdx() == 0) {
                DataCopy(at<From>(TPosition::VECIN), in.tensor(), 3 * kRegion / sizeof(From));
                drain();
                call(trial);
                drain();
                DataCopy(out.tensor(), at<uint8_t>(TPosition::VECOUT), 3 * kRegion);
            }
        });
        std::vector<uint8_t> expected(in.address(), in.address() + 3 * kRegion);
        int repeats = 0;
        for (const auto& [repeat, lane] : trial.elements()) {
            const From a = in[trial.operands[1].address(repeat, lane) / sizeof(From)];
            const From b = in[trial.operands[2].address(repeat, lane) / sizeof(From)];
            const double exact = formula(a, b);
            const auto value = static_cast<To>(
                static_cast<float>(std::is_integral_v<To> ? std::nearbyint(exact) : exact));
            std::memcpy(&expected[trial.operands[0].address(repeat, lane)], &value, sizeof value);
            repeats = repeat + 1;
        }
        ASSERT_EQ(out.values(), expected) << "round " << round;
        // As the mean of two cores at 1,800 MHz. A repeat takes a cycle, or at worst one for each
        // block.
        const double cycles = report.busy.at("V") * 2 * 1800;
        ASSERT_GE(cycles, repeats == 0 ? 0 : repeats + 20);
        ASSERT_LE(cycles, repeats == 0 ? 0 : 24 * repeats + 30);
    }
}

TEST(Vector, ResultsAndTimesAreThoseOfALoopOverTheElements) {
    const auto same = [](double a, double) { return a; };
    const auto seven = [](double, double) { return 7.0; };
    check_results<half, half>(kAddHalves, [](double a, double b) { return a + b; });
    check_results<int32_t, int32_t>(OF_TENSORS(Sub, int32_t),
                                    [](double a, double b) { return a - b; });
    check_results<float, float>(OF_TENSORS(Mul, float), [](double a, double b) { return a * b; });
    check_results<int16_t, int16_t>(WITH_SCALAR(Adds, int16_t, -5),
                                    [](double a, double) { return a - 5; });
    check_results<half, half>(WITH_SCALAR(Muls, half, 1.5F),
                              [](double a, double) { return a * 1.5; });
    check_results<bfloat16_t, bfloat16_t>(duplicate_seven<bfloat16_t>, seven);
    check_results<int32_t, int32_t>(duplicate_seven<int32_t>, seven);
    check_results<half, float>(CAST(half, float), same);
    check_results<float, bfloat16_t>(
        OF_ONE_TENSOR(Cast, float, bfloat16_t, RoundMode::CAST_NONE, float, bfloat16_t), same);
    check_results<int32_t, float>(CAST(int32_t, float), same);
}

/// A byte next to one that the operand touches, or that very byte.
uint32_t byte_near(const Trial& trial, int operand, std::mt19937& random) {
    const auto elements = trial.elements();
    const auto [repeat, lane] =
        elements.empty() ? std::pair{0, 0} : elements[random() % elements.size()];
    return std::max<uint32_t>(trial.operands[operand].address(repeat, lane) + random() % 9, 4) - 4;
}

TEST(Vector, RacesOnExactlyTheBytesOfItsLanes) {
    std::mt19937 random(1);
    int races = 0;
    settings().by_name["ascend_auto_sync"] = "off";
    constexpr int kRounds = 300;
    for (int round = 0; round < kRounds; ++round) {
        const Trial trial(random, 2, 2);
        const int operand = round % 3;
        const uint32_t byte = byte_near(trial, operand, random);
        const std::string found = findings_of({}, [&] {
            kAddHalves(trial);
            at<uint8_t>(TPosition::VECCALC).SetValue(byte, 1);
        });
        const bool touched = trial.bytes_of(operand).contains(byte);
        ASSERT_EQ(found.substr(0, 12), touched ? "error [race]" : "") << "round " << round;
        races += touched ? 1 : 0;
    }
    settings() = {};
    EXPECT_GT(races, kRounds / 10);
    EXPECT_GT(kRounds - races, kRounds / 10);
}

TEST(Vector, UnwrittenDataFollowsTheLanes) {
    std::mt19937 random(2);
    int bad_reads = 0;
    constexpr int kRounds = 200;
    for (int round = 0; round < kRounds; ++round) {
        const Trial trial(random, 2, 2);
        // The target and, from here on, the second source are never written.
        const uint32_t hole = 2 * kRegion + 2 * (random() % 600);
        std::set<uint32_t> good;
        for (const auto& [repeat, lane] : trial.elements()) {
            const uint32_t to = trial.operands[0].address(repeat, lane);
            trial.operands[2].address(repeat, lane) < hole ? void(good.insert(to))
                                                           : void(good.erase(to));
        }
        const uint32_t probe = byte_near(trial, 0, random) / 2;
        const std::string found = findings_of({}, [&] {
            Duplicate(at<half>(TPosition::VECCALC, kRegion), 1, (hole - kRegion) / 2);
            drain();
            kAddHalves(trial);
            drain();
            // The scalar unit looks at the element's own bytes.
            at<half>(TPosition::VECCALC).GetValue(probe);
        });
        ASSERT_EQ(found.substr(0, 22), good.contains(2 * probe) ? "" : "error [unwritten-data]")
            << "round " << round;
        bad_reads += found.empty() ? 0 : 1;
    }
    EXPECT_GT(bad_reads, kRounds / 5);
    EXPECT_GT(kRounds - bad_reads, kRounds / 5);
}

TEST(Vector, OnlyLanesThatWorkMustLieInUb) {
    std::mt19937 random(3);
    for (int round = 0; round < 60; ++round) {
        Trial trial(random, 2, 2);
        const std::set<uint32_t> bytes = trial.bytes_of(round % 3);
        if (bytes.empty()) {
            continue;
        }
        uint32_t& offset = trial.operands[round % 3].offset;
        offset += (kUbBytes - 1 - *bytes.rbegin()) / 32 * 32;
        EXPECT_EQ(findings_of({}, [&] { kAddHalves(trial); }), "");
        offset += 32;
        expect_words(findings_of({}, [&] { kAddHalves(trial); }), {"[out-of-range]", "UB"});
    }
}

TEST(Vector, ARepeatSeesTheSumOfTheEarlierOnes) {
    const Gm<float> rows(5 * 64, 1);
    launch(1, {}, [&] {
        const auto sum = at<float>(TPosition::VECCALC);
        DataCopy(sum, rows.tensor(), 5 * 64);
        drain();
        Add(sum, sum[64], sum, 64, 4, {1, 1, 1, 0, 8, 0});
        drain();
        for (int i = 0; i < 64; ++i) {
            EXPECT_EQ(sum.GetValue(i),
                      rows[i] + rows[64 + i] + rows[128 + i] + rows[192 + i] + rows[256 + i]);
        }
    });
}

TEST(Vector, TheMaskStaysUntilItIsReset) {
    const auto ones_after = [](const std::function<void()>& prepare) {
        int ones = 0;
        launch(1, {}, [&] {
            const auto x = at<int16_t>(TPosition::VECCALC);
            Duplicate(x, 0, kRegion);
            prepare();
            drain();
            Adds<int16_t, false>(x, x, 1, 1);
            drain();
            for (int i = 0; i < 512 && GetSubBlockIdx() == 0; ++i) {
                ones += x.GetValue(i);
            }
        });
        return ones;
    };
    const auto other = at<half>(TPosition::VECCALC, kRegion);
    EXPECT_EQ(ones_after([] {}), 128);
    EXPECT_EQ(ones_after([&] { Duplicate(other, 0, 9, 1, 1, 8); }), 9);
    const auto count_300 = [] {
        SetMaskCount();
        SetVectorMask<int16_t, MaskMode::COUNTER>(0, 300);
    };
    EXPECT_EQ(ones_after(count_300), 300);
    EXPECT_EQ(ones_after([&] { count_300(), SetMaskNorm(), ResetMask(); }), 128);
    EXPECT_EQ(ones_after([&] { count_300(), Duplicate(other, 0, 9); }), 128);

    const auto zeros = other[512];
    const auto offsets = zeros.ReinterpretCast<uint32_t>();
    const auto bits = other.ReinterpretCast<uint8_t>();
    const auto after_mask_of_9 = [&](const std::function<void()>& call) {
        return ones_after([&] { SetVectorMask<half>(9), call(); });
    };
    uint64_t kept = 0;
    EXPECT_EQ(after_mask_of_9([&] { Brcb(other, zeros, 1, {1, 8}); }), 128);
    EXPECT_EQ(after_mask_of_9([&] { Gatherb(other, zeros, offsets, 1, {1, 8}); }), 128);
    EXPECT_EQ(after_mask_of_9([&] { Gather(other, zeros, offsets, 0, 133); }), 5);
    EXPECT_EQ(after_mask_of_9([&] {
                  GatherMask(other, zeros, 1, true, 7, {1, 1, 8, 0}, kept);
              }),
              3);
    EXPECT_EQ(after_mask_of_9([&] { Compare(bits, zeros, zeros, CMPMODE::EQ, 128); }), 9);
    EXPECT_EQ(after_mask_of_9([&] { Compares(bits, zeros, 0, CMPMODE::EQ, 128); }), 9);
}

TEST(Vector, AFlagLeftSetNamesAnOperandInPlaceOnce) {
    const auto x = at<half>(TPosition::VECCALC);
    expect_words(findings_of({}, [&] { Abs(x, x, 16), SetFlag<HardEvent::V_MTE2>(0); }),
                 {"[flag-left-set]", "(guarding UB bytes 0x0 to 0x1f)"});
}

TEST(Vector, RefusesWhatTheCardLeavesUndefined) {
    const auto x = at<half>(TPosition::VECCALC);
    const auto refusal = [](const std::function<void()>& call) { return findings_of({}, call); };
    EXPECT_EQ(refusal([&] { Duplicate(x, 0, 16, 2, 0, 1); }), "");
    expect_words(refusal([&] { Duplicate(x, 0, 17, 2, 0, 1); }),
                 {"[bad-parameter]", "block stride is 0", "vector_test.cpp:"});
    expect_words(refusal([&] { SetVectorMask<half>(-1); }), {"[bad-parameter]", "the mask is -1"});
    expect_words(refusal([&] { Duplicate(x, 0, 129, 1, 1, 8); }), {"the mask is 129", "to 128"});
    expect_words(refusal([&] { SetMaskCount(), Duplicate(x, 0, 1 << 20, 1, 1, 8); }),
                 {"[bad-parameter]", "a count after SetMaskCount"});
    expect_words(refusal([&] { Duplicate(x[1], 0, 16, 1, 1, 8); }), {"[misaligned]"});
    const auto bytes = x.ReinterpretCast<int8_t>();
    expect_words(refusal([&] {
                     Adds(bytes, bytes, 1, 16, 1, {1, 1, 8, 8});
                 }),
                 {"[wrong-type]", "Adds", "none from int8 to int8"});
}

#undef OF_TENSORS
#undef OF_ONE_TENSOR
#undef WITH_SCALAR
#undef CAST

}  // namespace vector_test
