// The vector unit's loads from Dst and stores to it, in each of their formats.
#pragma once

#include "blackhole/tensix/processor.hpp"
#include "math/sfpu.hpp"

namespace sunfleck::blackhole::compute {

/// Rows have 16 cells, and count from the section that the CPU holds. An access takes the even
/// columns of four rows, or the odd ones if bit 1 of `row` is set.
struct LaneAccess {
    uint32_t row;
    uint32_t format;
    uint32_t enabled;
};

void load_from_dst(Processor& cpu, const LaneAccess& access, math::Vector& to);
void store_to_dst(Processor& cpu, const LaneAccess& access, const math::Vector& from);

}  // namespace sunfleck::blackhole::compute
