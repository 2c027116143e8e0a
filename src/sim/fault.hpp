#pragma once

#include <cstdint>
#include <string>

#include "sim/backtrace.hpp"
#include "sim/clock.hpp"

namespace sunfleck::sim {

class Cpu;

/// Why a core stopped for good. It holds facts and no prose, because a signal handler fills it in
/// and may not allocate: report::finding_of has the words.
struct Fault {
    enum class Kind : uint8_t {
        kStopped,  ///< By Cpu::stop_core. The machine knows why.
        kException,
        kInternalError,
        kZeroDivisor,
        kAbort,
        kTrap,
        kStackOverflow,
        kNullPointer,
        kBadAddress,
        kMalformedAddress,
        kBadJump,
        kSpoiltReturn,
    };

    Cpu* cpu = nullptr;
    Cycles time = 0;
    Kind kind = Kind::kStopped;
    /// The address that was touched, and what the machine says of it, or null.
    uintptr_t address = 0;
    const char* explanation = nullptr;
    /// An exception's message.
    std::string what;
    Backtrace backtrace;
};

}  // namespace sunfleck::sim
