#include "report/critical_path.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace sunfleck::profile {
namespace {

/// By track and cause.
using Sums = std::map<std::pair<uint32_t, uint32_t>, uint64_t>;

Sums sums_of(const Path& path) {
    Sums sums;
    for (const PathShare& share : path.shares()) {
        sums[{share.track, share.cause}] = share.cycles;
    }
    return sums;
}

// The reference copies all its sums at each hand-over.
TEST(CriticalPath, FoldingLosesNothing) {
    constexpr uint32_t kTracks = 5;
    std::mt19937 chance(7);
    std::vector<PathTracker> trackers;
    for (uint32_t track = 0; track < kTracks; ++track) {
        trackers.emplace_back(track, 2);
    }
    std::vector<Sums> expected(kTracks);
    for (int step = 0; step < 20'000; ++step) {
        const uint32_t track = chance() % kTracks;
        const uint32_t other = chance() % kTracks;
        const uint32_t cause = chance() % 3;
        const uint64_t cycles = 1 + chance() % 50;
        const uint64_t given = trackers[other].reached();
        if (chance() % 8 == 0 && given > trackers[track].reached()) {
            trackers[track].follow(trackers[other].up_to(given), cause, given + cycles);
            expected[track] = expected[other];
        } else {
            trackers[track].spend(cause, trackers[track].reached() + cycles);
        }
        expected[track][{track, cause}] += cycles;
    }
    for (uint32_t track = 0; track < kTracks; ++track) {
        const Path path = trackers[track].up_to(trackers[track].reached()).value_or(Path());
        EXPECT_EQ(sums_of(path), expected[track]);
    }
}

TEST(CriticalPath, ATrackKnowsItsRecentPastOnly) {
    PathTracker tracker(4, 8);
    tracker.spend(0, 10);
    tracker.spend(1, 30);
    const Path early = tracker.up_to(15).value_or(Path());
    EXPECT_EQ(sums_of(tracker.finished_by(15).value_or(Path())), (Sums{{{4, 0}, 10}}));
    EXPECT_EQ(sums_of(tracker.up_to(32).value_or(Path())).at({4, PathShare::kRest}), 2U);
    for (uint64_t time = 31; time < 10'000; ++time) {
        tracker.spend(2, time);
    }
    EXPECT_FALSE(tracker.up_to(15).has_value());
    EXPECT_EQ(sums_of(early), (Sums{{{4, 0}, 10}, {{4, 1}, 5}}));
}

}  // namespace
}  // namespace sunfleck::profile
