#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace sunfleck::sim {

/// Modelled time, in cycles of the machine's clock.
using Cycles = uint64_t;
inline constexpr Cycles kNever = std::numeric_limits<Cycles>::max();

/// A CPU's time. Metered kernels read and write this directly: see jit/metering.hpp.
struct Clock {
    Cycles now = 0;
    /// From here on, code that may touch shared memory has to let the others catch up.
    Cycles limit = 0;
    /// The same for code that touches only its own stack and globals, which nobody can observe.
    Cycles private_limit = 0;
    /// For code that calls the machine, and touches no shared memory itself.
    Cycles call_limit = 0;
};

/// The distance from the thread pointer to the address of the running CPU's Clock. It is the same
/// on every thread.
ptrdiff_t running_clock_offset();

}  // namespace sunfleck::sim
