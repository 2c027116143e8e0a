#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <stdexcept>
#include <thread>
#include <vector>

#include "sunfleck/detail/host_resources.hpp"

namespace gemm_test {
namespace {

using sunfleck::detail::host::for_each_index;

/// Runs `body` on that many threads at once: none goes on until all have arrived.
template <class Body>
void on_distinct_threads(int threads, const Body& body) {
    std::atomic<int> arrived = 0;
    for_each_index(threads, threads, [&](std::int64_t index) {
        for (++arrived; arrived < threads;) {
            std::this_thread::yield();
        }
        body(index);
    });
}

TEST(ThreadPool, RunsEachTaskOnceForManyCallersAtOnce) {
    const auto caller = [] {
        for (int job = 0; job < 200; ++job) {
            std::vector<int> calls(job % 9);
            for_each_index(1 + job % 4, std::ssize(calls), [&](std::int64_t i) {
                for_each_index(2, 1 + i % 2, [&](std::int64_t j) {
                    if (j == 0) {
                        ++calls[i];
                    }
                });
            });
            ASSERT_EQ(std::count(calls.begin(), calls.end(), 1), std::ssize(calls));
        }
    };
    std::vector<std::jthread> callers(6);
    for (std::jthread& thread : callers) {
        thread = std::jthread(caller);
    }
}

TEST(ThreadPool, PassesOnAHelpersExceptionAndStaysUsable) {
    const auto fail_in_helper = [](std::int64_t index) {
        if (index > 0) {
            throw std::domain_error("from a helper");
        }
    };
    EXPECT_THROW(on_distinct_threads(3, fail_in_helper), std::domain_error);
    std::atomic<int> calls = 0;
    on_distinct_threads(3, [&](std::int64_t) { ++calls; });
    EXPECT_EQ(calls, 3);
}

TEST(ThreadPool, HelpersRoundAsTheCallerDoes) {
    for (const int mode : {FE_DOWNWARD, FE_UPWARD, FE_TONEAREST}) {
        std::fesetround(mode);
        on_distinct_threads(3, [=](std::int64_t) { EXPECT_EQ(std::fegetround(), mode); });
    }
}

}  // namespace
}  // namespace gemm_test
