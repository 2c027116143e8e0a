// A kernel's addresses, on whichever processor the tests are built for.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <fstream>
#include <numeric>
#include <random>

#include "blackhole/kernels/addresses.cpp"  // NOLINT(bugprone-suspicious-include)
#include "sim/fiber.hpp"
#include "sunfleck/sunfleck.hpp"

namespace sunfleck {
namespace {

const std::filesystem::path kWindowKernels = SUNFLECK_SOURCE_DIR "/tests/cpp/blackhole/kernels";

Launch launch_of(const char* source, std::vector<uint32_t> cores,
                 const std::function<std::vector<uint32_t>(uint32_t)>& arguments) {
    const Kernel kernel{.source = kWindowKernels / source, .args = arguments};
    return {.reader = kernel,
            .writer = kernel,
            .cores = std::move(cores),
            .buffers = {Buffer{0, DType::kUint32, 128, 1}},
            .deadline = 1e-3};
}

TEST(Window, EachCpuOf120CoresHasItsOwnGlobalsAndEveryPointerFitsAWord) {
    Session session({.settings = {.threads = 3}});
    std::vector<uint32_t> cores(120);
    std::iota(cores.begin(), cores.end(), 0);
    session.launch(
        launch_of("addresses.cpp", cores, [](uint32_t core) { return std::vector{core}; }));
    for (const uint32_t core : cores) {
        std::array<uint32_t, 14> expected{};
        pointer_work::work(core, expected.data());
        const BufferContents buffer = session.read_buffer(core, 0);
        expected[12] = core;
        expected[13] = 1572864 - session.l1().second;
        for (const size_t cpu : {0, 1}) {
            std::array<uint32_t, 14> words{};
            std::memcpy(words.data(), buffer.bytes.data() + 64 * cpu, sizeof words);
            ASSERT_EQ(words, expected) << "core " << core;
        }
    }
}

class Mistake : public testing::Test {
protected:
    enum Start : uint32_t { kNull, kBuffer, kGlobal, kStack, kCode, kStarts };

    /// The error, or nothing.
    std::string outcome(uint32_t kind, uint32_t start, uint32_t offset, uint32_t count,
                        uint32_t value) {
        try {
            session.launch(launch_of("mistakes.cpp", {0, 1}, [&](uint32_t /*core*/) {
                return std::vector{kind, start, count, value, offset};
            }));
        } catch (const KernelFailed& failure) {
            return failure.what();
        }
        return "";
    }

    static auto says(const char* cause, const std::string& marker) {
        std::ifstream source(kWindowKernels / "mistakes.cpp");
        unsigned number = 1;
        for (std::string line; std::getline(source, line) && !line.ends_with("// " + marker);) {
            ++number;
        }
        return testing::AllOf(testing::HasSubstr(cause),
                              testing::HasSubstr("mistakes.cpp:" + std::to_string(number)));
    }

    Session session{{.settings = {.threads = 2}, .log = [](const std::string&) {}}};
};

TEST_F(Mistake, IsReportedWithItsCauseAndLine) {
    EXPECT_THAT(outcome(0, kNull, 8, 0, 0), says("null pointer", "store"));
    EXPECT_THAT(outcome(0, kBuffer, 2 << 20, 0, 0), says("not in L1", "store"));
    EXPECT_THAT(outcome(1, kBuffer, 0, 400'000, 0), testing::HasSubstr("deadline"));
    EXPECT_THAT(outcome(1, kNull, 1572000, 1000, 0), says("past the end of L1", "fill"));
    EXPECT_THAT(outcome(1, kGlobal, 0, 40'000, 0), says("outside the kernel's globals", "fill"));
    EXPECT_THAT(outcome(2, 0, 0, 40'000, 0), says("outside the stack", "fill"));
    EXPECT_THAT(outcome(4, kBuffer, 0, -1, 0), says("past the end of L1", "memset"));
    EXPECT_THAT(outcome(6, 0, 0, 0, 0x1234), says("no function", "call"));
    EXPECT_THAT(outcome(10, 0, 0, 100'000, 0), testing::HasSubstr("stack overflow"));
#if defined(__x86_64__)  // AArch64 keeps the return address below the arrays.
    EXPECT_THAT(outcome(2, 0, 0, 16, 0x41414141), says("return address on the stack", "return"));
#endif
}

#ifndef SUNFLECK_ASAN  // The sanitizer's own marks are on the stacks that these spoil.
TEST_F(Mistake, NeverEndsTheProcess) {
    std::mt19937 random(13);
    const auto any_size = [&]() -> uint32_t {
        const uint32_t size = random() >> random() % 32;
        return random() % 4 == 0 ? -size : size;
    };
    const std::vector<uint32_t> bystander(1 << 18, 7);
    unsigned failures = 0;
    for (unsigned trial = 0; trial < 90; ++trial) {
        SCOPED_TRACE(trial);
        const uint32_t start = random() % kStarts;
        const uint32_t offset = random() % 2 == 0 ? any_size() & -4 : 0;
        const uint32_t count = any_size();
        failures += outcome(trial % 15, start, offset, count, any_size()).empty() ? 0 : 1;
        ASSERT_EQ(outcome(0, kBuffer, 0, 0, trial), "");
        ASSERT_EQ(session.read_buffer(1, 0).bytes[0], std::byte(trial));
    }
    EXPECT_GT(failures, 45U);
    EXPECT_THAT(bystander, testing::Each(7));
}
#endif

}  // namespace
}  // namespace sunfleck
