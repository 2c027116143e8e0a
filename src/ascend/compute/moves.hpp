// The instructions that only move bytes. Each runs on a memory's data and, when needed, once more
// on its origins. `to` and `from` are the starts of the two memories.
#pragma once

#include <cstddef>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// `pattern` fills the tails, unless they are kept.
void move(const CopyRows& copy, std::byte* to, const std::byte* from, uint64_t pattern);
/// With `whole_bytes`, a byte of int4 that draws on two bytes gets the larger: that is for origins.
void move(const TransposeSquares& squares, std::byte* to, const std::byte* from, bool whole_bytes);
/// Leaves the rest of a partly filled fractal as it was.
void move(const LoadWindow& window, std::byte* to, const std::byte* from);

/// Puts an operand's elements for some lanes of a repeat next to each other, and back.
void pack(std::byte* packed, const std::byte* from, const Strides& operand, int64_t repeat,
          LaneMask lanes);
void unpack(std::byte* to, const std::byte* packed, const Strides& operand, int64_t repeat,
            LaneMask lanes);

void fill(std::byte* to, int64_t bytes, uint64_t pattern);

}  // namespace sunfleck::ascend
