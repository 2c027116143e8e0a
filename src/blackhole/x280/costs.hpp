// What code costs on the X280 cores. docs/timing.md has a table made from this file.
//
// Source: KM, Komorebi's published times. "Fitted" constants were chosen to match the named
// figures.
#pragma once

#include <cmath>
#include "base/fitted.hpp"
#include "blackhole/chip/costs.hpp"
#include "jit/cpu_model.hpp"

namespace sunfleck::blackhole {
namespace x280_costs {

// In cycles of the X280's own clock.
/// A core issues up to two instructions in a cycle.
SUNFLECK_FITTED(double, kOperation, 0.6);  // Fitted to X2.
/// An access past the cache, as all to globals and stacks are. X9 measures it.
SUNFLECK_FITTED(Cycles, kLocalWord, 29);
/// Dropping a line from the cache, dirty or not.
SUNFLECK_FITTED(Cycles, kLineFlush, 14);  // Fitted to X6.
/// Pushing a line to another cluster is one store past the cache.
inline const Cycles kLinePush = kLocalWord;  // Inferred from X7.
/// A look at a line of the mailbox. X9 measures it.
SUNFLECK_FITTED(Cycles, kMailboxLook, 259);
/// A message of 16 bytes to a Tensix core. X9 measures it.
SUNFLECK_FITTED(Cycles, kNocWrite, 144);
constexpr double kVectorLane = 0.125;  // Estimated: 256 bits in a cycle.

// In the library of threads, likewise.
/// Clearing a thread's data, and starting its cores.
SUNFLECK_FITTED(Cycles, kThreadStartUp, 9600);  // Fitted to X1.
/// A call's own instructions, and one word of local memory.
constexpr Cycles kCall = 36;  // Estimated.
/// Handing a function to another core, or its end back: a few local words, and a fence.
SUNFLECK_FITTED(Cycles, kHandOver, 220);  // Fitted to X3.
/// Copying a command into a ring, or out of one.
inline const Cycles kRingCommand = 8 * kLocalWord;  // Estimated: 64 bytes.
/// From a write into a ring until the cluster that polls it has read it.
inline const Cycles kRingLatency =
    2 * kMailboxLook;  // Estimated: a look for its mark, and one for it.

/// A line that is not in the cache comes from DRAM.
SUNFLECK_FITTED(double, kLineFillNanoseconds, 185);  // Fitted to X5.

}  // namespace x280_costs

/// The clock of a card's X280 cores.
struct X280Clock {
    unsigned megahertz = 1000;

    /// In the cycles of the card's own clock.
    Cycles operator()(double own_cycles) const {
        return std::lround(own_cycles * costs::kCyclesPerMicrosecond / megahertz);
    }
    /// For a cost in the card's cycles that holds at 1,000 MHz.
    Cycles scaled(Cycles cost) const { return cost * 1000 / megahertz; }

    /// Its numbers count operations.
    jit::CpuModel model() const {
        return {.pointer_bits = 64,
                .load_cycles = 2,
                .store_cycles = 2,
                .branch_cycles = 2,
                .multiply_cycles = 2,
                .divide_cycles = 32,
                .float_divide_cycles = 32,
                .square_root_cycles = 32,
                .local_word_cycles =
                    static_cast<unsigned>(x280_costs::kLocalWord / x280_costs::kOperation),
                .scale = x280_costs::kOperation * costs::kCyclesPerMicrosecond / megahertz};
    }
};

}  // namespace sunfleck::blackhole
