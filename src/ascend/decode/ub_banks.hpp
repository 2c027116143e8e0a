// What conflicts among UB's banks cost a vector instruction.
//
// Blocks of 32 bytes go to 16 groups in turn, and a group has one bank for each 64 KiB. In a cycle
// a group gives one block and takes one, but not both in the same bank.
#pragma once

#include <cstdint>
#include <span>

#include "ascend/chip/lanes.hpp"

namespace sunfleck::ascend {

/// The cycles of all repeats, of which each takes `unit_cycles` unless the banks are slower. Any
/// operand may be absent, but without a target `from` must not be empty.
int64_t cycles_with_banks(const Lanes& lanes, const Strides& to, std::span<const Strides> from,
                          uint32_t unit_cycles);

}  // namespace sunfleck::ascend
