// Every constant of the compute units' time model, in cycles. docs/compute.md explains the model.
// The vector unit's are in the rows of sunfleck_device/compute_vector_table.h.
//
// Sources: ISA, Tenstorrent's ISA documentation; SIM, its simulator ttsim; LLK n and TM n, issues
// of tt-llk and tt-metal; KM, Komorebi's published times; WH marks a Wormhole figure. "Estimated"
// means that nothing is published: the figure is that of a function of like length.
#pragma once

#include <cstdint>

#include "sim/clock.hpp"

namespace sunfleck::blackhole::compute_costs {

using sim::Cycles;

// Unpack.
constexpr uint32_t kUnpackBytesPerCycle = 128;  // SIM
constexpr Cycles kUnpackStart = 9;   // LLK 130: a 16-bit tile takes 25. A block pays this once.
constexpr Cycles kUnpackDrain = 62;  // Before a pop. Fitted to LLK 316: adds in runs of 1 to 4.

// The matrix unit.
constexpr Cycles kMatmulPhase = 16;      // ISA (WH)
constexpr Cycles kMatmulStart = 2;       // TM 55760: real kernels take 5 to 15% more.
constexpr Cycles kElementwise = 8;       // ISA (WH): an add, a copy, or one phase of a multiply.
constexpr Cycles kMoveFromDst = 16;      // Estimated: two copies.
constexpr Cycles kReducePhase = 8;       // Estimated: as a multiply.
constexpr Cycles kReduceTranspose = 48;  // Estimated: results that go to a column or a single cell.
constexpr Cycles kMathLatency = 5;       // ISA (WH)

// The vector unit.
constexpr Cycles kAcrossLanes = 100;  // Estimated: more for a function that moves cells.

// Pack.
constexpr uint32_t kPackBytesPerCycle = 64;  // LLK 130
constexpr Cycles kPackStart = 7;             // LLK 130: a 16-bit tile takes 39.
constexpr Cycles kUntilizeSlowdown = 2;      // LLK 916: a 16-bit tile takes 64.
constexpr Cycles kUntilizeStart = 192;       // LLK 916: for each block.

// Set-up.
constexpr Cycles kStartUp = 100;     // Estimated.
constexpr Cycles kInit = 12;         // With the vector add, fitted to KM's sum over two broadcasts.
constexpr Cycles kReconfigure = 20;  // Estimated.

}  // namespace sunfleck::blackhole::compute_costs
