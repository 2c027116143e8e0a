// Seeded fuzzing. By default each test makes a fixed, small number of tries;
// SUNFLECK_FUZZ_SECONDS=600 keeps each going for that long.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <random>
#include <string>

namespace sunfleck::fuzz {

using Random = std::mt19937;

/// Calls `attempt(random)` with one seed after another. It returns whether its input was accepted;
/// a fuzzer that sees only one outcome is testing little, and fails.
template <class Attempt>
void run(unsigned tries, Attempt attempt) {
    const char* seconds = std::getenv("SUNFLECK_FUZZ_SECONDS");
    const auto end = std::chrono::steady_clock::now() +
                     std::chrono::seconds(seconds != nullptr ? std::atoi(seconds) : 0);
    unsigned seed = 0;
    unsigned accepted = 0;
    for (; !testing::Test::HasFailure() && (seed < tries || std::chrono::steady_clock::now() < end);
         ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        Random random(seed);
        accepted += attempt(random) ? 1 : 0;
    }
    EXPECT_GT(accepted, 0U);
    EXPECT_LT(accepted, seed);
    if (seconds != nullptr) {
        std::printf("%u inputs, %u accepted\n", seed, accepted);
    }
}

template <class List>
auto one_of(Random& random, const List& list) {
    return list[random() % std::size(list)];
}

}  // namespace sunfleck::fuzz
