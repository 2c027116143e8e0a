#include "base/thread_wait.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace sunfleck::base {
namespace {

// Each thread sleeps until it is its turn, so one lost wake-up would hang the test.
TEST(WaitWord, NoSleeperMissesItsTurn) {
    constexpr uint32_t kThreads = 3;
    constexpr uint32_t kTurns = 600;
    WaitWord turn;
    std::vector<uint32_t> order;
    {
        std::vector<std::jthread> threads;
        for (uint32_t first = 0; first < kThreads; ++first) {
            threads.emplace_back([&, first] {
                for (uint32_t own = first; own < kTurns; own += kThreads) {
                    order.push_back(turn.wait_until([=](uint32_t value) { return value == own; },
                                                    [](unsigned) { return Pause::kSleep; }));
                    ++turn.value;
                    turn.wake();
                }
            });
        }
    }
    ASSERT_EQ(order.size(), kTurns);
    for (uint32_t index = 0; index < kTurns; ++index) {
        EXPECT_EQ(order[index], index);
    }
}

}  // namespace
}  // namespace sunfleck::base
