// The host's side of a launch: memory, limits, and what a kernel does after a lowered rule.
#include <thread>

#include "card_test.hpp"
#include "host/ascend_device.hpp"

namespace device_test {

using namespace AscendC;
using namespace card_test;
using sunfleck::ascend::launch;
using sunfleck::ascend::settings;
using enum TPosition;

class AscendDevice : public testing::Test {
    void TearDown() override { settings() = {}; }
};

TEST_F(AscendDevice, MemoryIsCountedAgainstTheChip) {
    constexpr sunfleck::ascend::Chip kSmall{.hbm_bytes = 1000};
    constexpr sunfleck::ascend::Chip kSmaller{.hbm_bytes = 500};
    sunfleck::ascend::DeviceMemory memory;
    void* first = memory.allocate(600, kSmall);
    ASSERT_NE(first, nullptr);
    EXPECT_EQ(memory.allocate(401, kSmall), nullptr);
    EXPECT_EQ(memory.allocate(1, kSmaller), nullptr);
    EXPECT_NE(memory.allocate(400, kSmall), nullptr);
    EXPECT_TRUE(memory.free(first));
    EXPECT_NE(memory.allocate(100, kSmaller), nullptr);
}

TEST_F(AscendDevice, EachChipHasItsOwnMemorySize) {
    void* memory = nullptr;
    for (const auto& [chip, gibibytes] : {std::pair{"910B4", 32}, std::pair{"910B1", 64}}) {
        settings().chip = chip;
        EXPECT_EQ(aclrtMalloc(&memory, (size_t(gibibytes) << 30) + 1, ACL_MEM_MALLOC_HUGE_FIRST),
                  ACL_ERROR_BAD_ALLOC);
        expect_words(aclGetRecentErrMsg(), {chip + (" has " + std::to_string(gibibytes)) + " GiB"});
    }
    settings().chip = "310";
    EXPECT_EQ(aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM);
    expect_words(aclGetRecentErrMsg(), {"310", "910B1"});
}

TEST_F(AscendDevice, MemsetTakesAnyPartOfTheHostsAllocationAndNoMore) {
    void* memory = nullptr;
    ASSERT_EQ(aclrtMallocHost(&memory, 8), ACL_SUCCESS);
    char* text = static_cast<char*>(memory);
    EXPECT_EQ(aclrtMemset(text, 8, 'a', 8), ACL_SUCCESS);
    EXPECT_EQ(aclrtMemset(text + 5, 3, 'b', 3), ACL_SUCCESS);
    EXPECT_EQ(aclrtMemset(text + 5, 4, 'c', 4), ACL_ERROR_INVALID_PARAM);
    EXPECT_EQ(aclrtMemset(text, 9, 'c', 9), ACL_ERROR_INVALID_PARAM);
    EXPECT_EQ(std::string(text, 8), "aaaaabbb");
    EXPECT_EQ(aclrtFreeHost(text + 5), ACL_ERROR_INVALID_PARAM);
    EXPECT_EQ(aclrtFreeHost(text), ACL_SUCCESS);
    EXPECT_EQ(aclrtFreeHost(text), ACL_ERROR_INVALID_PARAM);
}

TEST_F(AscendDevice, ThreadsShareMemoryButNotSettingsOrReports) {
    const Gm<int32_t> gm(2, 0);
    const auto store = [&](const char* chip, int32_t index) {
        settings().chip = chip;
        for (int32_t value = 0; value <= 20; ++value) {
            launch(1, [&] { gm.tensor().SetValue(index, value); });
            EXPECT_EQ(sunfleck::ascend::last_report().chip, chip);
        }
    };
    std::thread other(store, "910B4", 0);
    store("910B1", 1);
    other.join();
    EXPECT_EQ(gm.values(), (std::vector<int32_t>{20, 20}));
}

void issue_for_ever() {
    for (;;) {
        PipeBarrier<PIPE_M>();
    }
}
constexpr int kEndlessLine = __LINE__ - 3;

TEST_F(AscendDevice, TheWallLimitEndsAnEndlessKernelAndSaysWhereItIs) {
    settings().wall_limit = 0.01;
    try {
        launch(2, issue_for_ever, [] { CrossCoreWaitFlag(1); });
        FAIL();
    } catch (const sunfleck::WallLimitExceeded& error) {
        expect_words(error.what(), {"wall limit", "cores 0-1: the cube kernel is in PipeBarrier",
                                    line(kEndlessLine),
                                    "cores 0-1: the vector kernel waits in CrossCoreWaitFlag"});
    }
    const auto set_registers_for_ever = [] {
        for (;;) {
            SetAtomicNone();
        }
    };
    EXPECT_THROW(launch(1, set_registers_for_ever), sunfleck::WallLimitExceeded);
    EXPECT_EQ(findings_of(drain), "");
    settings().wall_limit = -1;
    EXPECT_THROW(launch(1, drain), std::invalid_argument);
}

TEST_F(AscendDevice, PollEndsLongAndShortLaunches) {
    settings().poll = [] { throw std::range_error("interrupted"); };
    EXPECT_THROW(launch(1, issue_for_ever), std::range_error);
    EXPECT_THROW(launch(1, drain), std::range_error);
}

TEST_F(AscendDevice, LoweredRulesChangeNoResultAndNoTime) {
    const Gm<float> in(64, 1);
    const Gm<float> out(128);
    const auto kernel = [&] {
        const auto x = at<float>(VECIN);
        SetFlag<HardEvent::V_S>(0);
        SetFlag<HardEvent::V_S>(0);
        WaitFlag<HardEvent::V_S>(0);
        WaitFlag<HardEvent::V_S>(0);
        DataCopy(x, in.tensor(), 64);
        Muls(x, x, 2, 64);
        Duplicate(x, GetBlockIdx(), 8);
        DataCopy(out.tensor(), x, 128);  // by both cores, and half of it is unwritten
    };
    settings().rules = "race=warn,flag-left-set=warn,unwritten-data=warn";
    const auto warned = launch(1, {}, kernel);
    std::string warnings;
    for (const std::string& warning : warned.warnings) {
        warnings += warning;
    }
    expect_words(warnings, {"race on UB", "race on GM", "warning [flag-left-set]",
                            "warning [unwritten-data]"});
    EXPECT_EQ(out[63], 2 * in[63]);

    out[63] = 1000;
    settings().rules = "race=off,flag-left-set=off,unwritten-data=off";
    const auto silent = launch(1, {}, kernel);
    EXPECT_TRUE(silent.warnings.empty());
    EXPECT_EQ(silent.microseconds, warned.microseconds);
    EXPECT_EQ(out[63], 2 * in[63]);
}

TEST_F(AscendDevice, ALoweredRuleHidesNoOther) {
    const Gm<float> in(4, 1);
    const Gm<float> out(16);
    const auto kernel = [&] {
        DataCopy(at<float>(A1), in.tensor(), 8);
        drain();
        DataCopy(out.tensor(), at<float>(A1), 16);  // good, past the end, and unwritten
    };
    settings().rules = "unwritten-data=off";
    expect_words(findings_of(kernel), {"error [out-of-range]", "past the end"});
}

}  // namespace device_test
