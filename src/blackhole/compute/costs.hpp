// Every constant of the compute units' time model, in cycles. docs/compute.md explains the model.
// The vector unit's are in the rows of sunfleck_device/compute_vector_table.h.
//
// Sources: ISA, Tenstorrent's ISA documentation; SIM, its simulator ttsim; LLK n and TM n, issues
// of tt-llk and tt-metal; KM, Komorebi's published times; WH marks a Wormhole figure. "Estimated"
// means that nothing is published: the figure is that of a function of like length.
#pragma once

#include <cstdint>

#include "base/fitted.hpp"
#include "sim/clock.hpp"

namespace sunfleck::blackhole::compute_costs {

using sim::Cycles;

// Unpack.
constexpr uint32_t kUnpackBytesPerCycle = 128;  // SIM
/// In a matmul, how much faster two unpackers are than one: they share ports of L1.
constexpr double kTwoUnpackersRate = 1.25;  // ISA (WH)
constexpr uint32_t kUnpackCellsPerCycle =
    128;  // SIM: so 4-bit cells are no faster than 8-bit ones.
constexpr Cycles kUnpackStart =
    9;  // LLK 130: a 16-bit tile takes 25. A run of tiles pays this once.
/// From its last tile until its CPU goes on from a pop. Fitted to LLK 316: adds in runs of 1 to 4.
SUNFLECK_FITTED(uint32_t, kUnpackDrain, 80);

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
constexpr Cycles kAccumulateSlowdown = 2;    // ISA (WH): adding to L1 reads and writes it.
constexpr Cycles kUntilizeSlowdown = 2;      // LLK 916: a 16-bit tile takes 64.
constexpr Cycles kUntilizeStart = 192;       // LLK 916: for each block.

// Set-up.
constexpr Cycles kStartUp = 100;  // Giving a unit its first formats. Estimated.
/// Choosing an operation. Fitted to T1 and T2, which do so for each tile.
SUNFLECK_FITTED(uint32_t, kInit, 19);
constexpr Cycles kReconfigure = 20;  // Changing one format. Estimated.

}  // namespace sunfleck::blackhole::compute_costs
