#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "blackhole/chip/core_image.hpp"
#include "sunfleck/run.hpp"

namespace sunfleck::detail {

/// By core and role: the time that the CPU, or its unit, has not spent waiting. A profile calls it
/// busy.
using BusyCycles = std::vector<std::array<uint64_t, blackhole::kRoles>>;

/// So far, or at the run's end.
BusyCycles busy_cycles(const Run& run);

}  // namespace sunfleck::detail
