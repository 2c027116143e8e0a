// Between users' seconds and the cycles of a Blackhole card.
#pragma once

#include "blackhole/chip/costs.hpp"

namespace sunfleck::detail {

using sim::Cycles;
using sim::kNever;

/// Throws std::invalid_argument, naming `what`, unless it is 0 or more.
Cycles cycles_of(double seconds, const char* what);

/// The same for a limit, where 0 means none and gives a time that no run reaches.
Cycles limit_of(double seconds, const char* what);

inline double microseconds_of(Cycles cycles) {
    return static_cast<double>(cycles) / blackhole::costs::kCyclesPerMicrosecond;
}

}  // namespace sunfleck::detail
