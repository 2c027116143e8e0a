#pragma once

#include <ctime>

namespace sunfleck::os {

/// Wall time, in steps of a few milliseconds, and so cheap enough for a hot loop.
inline double coarse_seconds() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace sunfleck::os
