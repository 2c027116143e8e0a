// The replay, on traces that are made by hand.
#include "ascend/timing/timing.hpp"

#include <gtest/gtest.h>

#include <random>

namespace timing_test {

using namespace sunfleck::ascend;
using AscendC::HardEvent;

constexpr uint32_t kCores = 4 * kCoresPerBlock;
constexpr int kTiles = 60;

/// Copies in, computes and copies out. With `signals`, one vector core of a block sometimes waits
/// for the other.
void add_tile(Trace& trace, uint32_t core, int tile, bool signals, const Allocation& gm) {
    std::mt19937 random(core * kTiles + tile);
    const auto queue = [&](pipe_t pipe, Step step) {
        trace.add({Issue::What::kQueue, static_cast<uint8_t>(pipe)}, {});
        trace.steps[pipe].push(step);
    };
    const auto copy = [&](pipe_t pipe) {
        const sunfleck::check::Footprint at{512 * static_cast<int64_t>(random() % 64),
                                            32 << random() % 10};
        queue(pipe, {.transfers = true});
        trace.transfers[pipe].push(
            {{.space = Space::kGm, .cached = true, .allocation = &gm, .at = at},
             pipe == PIPE_MTE3});
    };
    const auto order = [&](HardEvent event) {
        const uint16_t flag = flag_of(event, 0);
        queue(event_of(flag).source, {.kind = Kind::kSet, .flag = flag});
        queue(event_of(flag).target, {.kind = Kind::kWait, .flag = flag});
    };
    if (signals && tile % 7 == 6) {
        queue(PIPE_FIX, {.kind = Kind::kCrossCoreSet, .mode = 1});
        if (core % kCoresPerBlock == 1) {
            trace.add({Issue::What::kCrossCoreWait, 0}, {});
        }
    }
    // Some cores have long stretches in which one of their pipes is idle.
    if ((tile / 10 + core) % 5 != 0) {
        copy(PIPE_MTE2);
    }
    order(HardEvent::MTE2_V);
    queue(PIPE_V, {.cost = {static_cast<uint32_t>(random() % 200), 20}});
    order(HardEvent::V_MTE3);
    copy(PIPE_MTE3);
    if (tile == kTiles - 1) {
        trace.add({Issue::What::kDrain, 0}, {});
        trace.ended = true;
    }
}

/// When each core ends, if in each round it adds `tiles_in_round()` to its trace.
template <class Count>
std::vector<double> ends_of_cores(bool signals, Count tiles_in_round) {
    const GlobalMemory memory(std::vector{Allocation{.bytes = 64 << 10}});
    std::vector<Trace> traces(kCores);
    std::vector<Trace*> pointers;
    for (uint32_t core = 0; core < kCores; ++core) {
        traces[core].ended = is_cube(core);
        pointers.push_back(&traces[core]);
    }
    Timing timing(kChips[0], memory, pointers, {});
    std::vector<int> done(kCores);
    while (!std::all_of(traces.begin(), traces.end(),
                        [](const Trace& trace) { return trace.ended; })) {
        for (uint32_t core = 0; core < kCores; ++core) {
            for (int left = tiles_in_round(); left > 0 && !traces[core].ended; --left) {
                add_tile(traces[core], core, done[core]++, signals, memory[0]);
            }
        }
        timing.advance();
    }
    std::vector<double> ends(kCores);
    for (uint32_t core = 0; core < kCores; ++core) {
        ends[core] = timing.end_of(core);
    }
    return ends;
}

TEST(Timing, DoesNotDependOnWhereRoundsEnd) {
    std::mt19937 random(1);
    for (const bool signals : {false, true}) {
        const std::vector<double> at_once = ends_of_cores(signals, [] { return kTiles; });
        EXPECT_GT(at_once[1], kTiles * cost::kCopyGap);
        for (unsigned most = 2; most < 12; ++most) {
            EXPECT_EQ(ends_of_cores(signals, [&] { return static_cast<int>(random() % most); }),
                      at_once);
        }
    }
}

}  // namespace timing_test
