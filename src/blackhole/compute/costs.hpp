// Every constant of the compute units' time model, in cycles. docs/compute.md explains the model.
//
// Sources: ISA, Tenstorrent's ISA documentation; SIM, its simulator ttsim; LLK n and TM n, issues
// of tt-llk and tt-metal; KM, Komorebi's published times; WH marks a Wormhole figure. "Estimated"
// means that nothing is published: the figure is that of a function of like length.
#pragma once

#include <string_view>

#include "sim/clock.hpp"

namespace sunfleck::blackhole::compute_costs {

using engine::Cycles;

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

// Pack.
constexpr uint32_t kPackBytesPerCycle = 64;  // LLK 130
constexpr Cycles kPackStart = 7;             // LLK 130: a 16-bit tile takes 39.
constexpr Cycles kUntilizeSlowdown = 2;      // LLK 916: 64 a 16-bit tile,
constexpr Cycles kUntilizeStart = 192;       // and this for each block.

// Set-up.
constexpr Cycles kStartUp = 100;     // Estimated.
constexpr Cycles kInit = 12;         // With kVectorBinary, fitted to KM's sum over two broadcasts.
constexpr Cycles kReconfigure = 20;  // Estimated.

/// The vector unit's time for a whole tile.
struct VectorCost {
    std::string_view function;
    Cycles cycles;
    Cycles approximate_cycles = cycles;
};

constexpr Cycles kVectorCopy = 124;    // TM 49926
constexpr Cycles kVectorSimple = 146;  // TM 49926: abs.
constexpr Cycles kVectorBinary = 170;  // See kInit.

// clang-format off
constexpr VectorCost kVectorCosts[] = {
    // TM 49926, 54317 and 57292.
    {"abs", kVectorSimple}, {"floor", 476}, {"tanh", 764, 160}, {"sigmoid", 1247, 221},
    {"gelu", 2847, 221},
    // TM 48925 (WH).
    {"sin", 838}, {"cos", 966}, {"exp2", 863}, {"silu", 1387}, {"div", 1475},
    // Only the approximate figure is published (TM 57292).
    {"exp", 863, 94},
    // Estimated.
    {"fill", kVectorCopy}, {"negative", kVectorSimple}, {"square", kVectorSimple},
    {"scale", kVectorSimple}, {"add", kVectorBinary}, {"sub", kVectorBinary},
    {"rsub", kVectorBinary}, {"mul", kVectorBinary}, {"max", kVectorBinary},
    {"min", kVectorBinary}, {"add_int", kVectorBinary}, {"mul_int", 476},
    {"eq", 221}, {"ne", 221}, {"lt", 221}, {"le", 221}, {"gt", 221}, {"ge", 221},
    {"sign", 221}, {"relu_max", 221}, {"leaky_relu", 221}, {"where", 221}, {"where_int", 221},
    {"ceil", 476}, {"trunc", 476}, {"typecast", 476},
    {"recip", 476, 221}, {"sqrt", 764, 476}, {"rsqrt", 764, 476},
    {"log", 863}, {"log1p", 966}, {"expm1", 966}, {"power", 1726},
    {"erf", 1247}, {"erfc", 1247}, {"tan", 1387}, {"atan", 1387}, {"asin", 1387}, {"acos", 1387},
};
// clang-format on

}  // namespace sunfleck::blackhole::compute_costs
