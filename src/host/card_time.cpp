#include "host/card_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sunfleck::detail {

Cycles cycles_of(double seconds, const char* what) {
    constexpr double kLongestSeconds = 1e6;
    if (!(seconds >= 0)) {
        throw std::invalid_argument(
            fmt::format("{} is {:.10g}; it must be 0 or more seconds", what, seconds));
    }
    return static_cast<Cycles>(std::ceil(std::min(seconds, kLongestSeconds) * 1e6 *
                                         blackhole::costs::kCyclesPerMicrosecond));
}

Cycles limit_of(double seconds, const char* what) {
    return cycles_of(seconds == 0 ? INFINITY : seconds, what);
}

}  // namespace sunfleck::detail
