// The C++ host API from end to end, which is also how the whole path runs under the sanitizers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sunfleck/sunfleck.hpp"

namespace sunfleck {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class SessionTest : public testing::Test {
public:
    static constexpr uint32_t kTiles = 250;

    static std::vector<float> ramp() {
        std::vector<float> values(kTiles * 1024);
        for (size_t index = 0; index < values.size(); ++index) {
            values[index] = static_cast<float>(index % 101);
        }
        return values;
    }

    // In full, because a test has a Run() of its own.
    sunfleck::Run load() {
        Program program{
            .name = "add",
            .kernels = std::filesystem::path(SUNFLECK_SOURCE_DIR "/examples/map/kernels"),
            .compile_args = {{"reader", input.accessor_args()}, {"writer", sum.accessor_args()}}};
        for (const uint32_t index : {0, 1, 16}) {
            program.buffers.emplace_back(Buffer{index, DType::kBfloat16, 2048, 2});
        }
        return session.load(program, {.trace = 1});
    }

    Command add(uint32_t tiles) const {
        return {.handler = 1U, .args = {input.address(), input.address(), sum.address(), tiles}};
    }

    explicit SessionTest(const char* timing = "card")
        : session({.settings = {.threads = 3, .by_name = {{"timing", timing}}}}) {}

    /// Enough for each of two cores to run ahead.
    uint64_t ticks_on_two_cores() {
        sunfleck::Run run = load();
        Command command = add(kTiles);
        command.group = {0, 2};
        const Event event = run.wait(run.submit(command));
        run.stop();
        return event.ticks.value();
    }

    Session session;
    const Tensor input = session.tensor(ramp(), {32 * kTiles, 32}, DType::kBfloat16, Layout::kTile);
    const Tensor sum = session.empty(input.shape(), DType::kBfloat16, Layout::kTile);
};

TEST_F(SessionTest, KernelsThatRunAheadAddAndTakeTheTimeOfTheLockstep) {
    struct InLockstep : SessionTest {
        InLockstep() : SessionTest("lockstep") {}
        void TestBody() override {}
    };
    EXPECT_EQ(ticks_on_two_cores(), InLockstep().ticks_on_two_cores());
    std::vector<float> sums(sum.size());
    sum.read(sums);
    std::ranges::for_each(sums, [](float& value) { value /= 2; });
    EXPECT_EQ(sums, ramp());
}

TEST_F(SessionTest, AFaultEndsItsRunAndTheNextOneAdds) {
    sunfleck::Run faulty = load();
    const Handle beyond = faulty.submit(add(kTiles + 1));
    EXPECT_THAT([&] { faulty.wait(beyond); }, ThrowsMessage<KernelFailed>(HasSubstr("page 250")));
    EXPECT_EQ(faulty.result().error_name, "fault");

    sunfleck::Run run = load();
    const Handle handle = run.submit(add(kTiles));
    EXPECT_THROW(run.wait(handle, 1e-6), WaitTimeout);
    EXPECT_THAT(run.whereabouts(), HasSubstr("reader"));
    EXPECT_GT(run.wait(handle).microseconds(), 2);
    EXPECT_THROW(sum.read(), Error);
    EXPECT_EQ(run.stop().commands, 1U);
    EXPECT_EQ(run.trace().value().command(handle).size(), 120U);

    std::vector<float> expected = ramp();
    std::transform(expected.begin(), expected.end(), expected.begin(),
                   [](float x) { return 2 * x; });
    EXPECT_EQ(sum.read(), expected);
    EXPECT_THROW(sum.read<int32_t>(), std::invalid_argument);
}

TEST_F(SessionTest, HandlesOutliveTheirSession) {
    sunfleck::Run run = load();
    run.submit(add(kTiles));
    session.abandon();
    EXPECT_EQ(run.result().error_name, "aborted");
    EXPECT_THAT([&] { sum.read(); }, ThrowsMessage<Error>(HasSubstr("closed")));
}

}  // namespace
}  // namespace sunfleck
