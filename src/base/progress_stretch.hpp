// Decides when work has proved long. A model is thousands of short builds and runs, none of them
// long by itself, so they count together as one stretch until the program pauses.
#pragma once

#include <cstdint>

namespace sunfleck::progress {

struct Stretch {
    static constexpr double kLongSeconds = 2;
    static constexpr double kPauseSeconds = 5;

    double start = 0;
    /// When it was last brought up to date.
    double latest = 0;
    /// The part of it in which some task was at work.
    double busy_seconds = 0;
    uint64_t runs = 0;
    uint64_t kernels_built = 0;

    /// `was_busy` is for the time since the last call.
    void advance(double now, bool was_busy) {
        if (was_busy) {
            busy_seconds += now - latest;
        } else if (now - latest >= kPauseSeconds) {
            *this = {.start = now};
        }
        latest = now;
    }

    bool is_long() const { return busy_seconds >= kLongSeconds; }
};

}  // namespace sunfleck::progress
