// What a kernel's CPU can wait for, and for how long.
#pragma once

#include <cstdint>
#include <string>

#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

/// The meaning of sim::Wait::kind. `object` and `amount` are given for each.
enum WaitKind : uint16_t {
    kWaitPages = 1,  ///< Buffer, pages.
    kWaitSpace,      ///< Buffer, pages.
    kWaitBarrier,    ///< The barrier's flags, tag.
    kWaitNetwork,    ///< Too many transfers are outstanding.
    kWaitWord,       ///< Address, and the value if only one will do; the label says more.
    kWaitLabelled,   ///< The label says it all.
    kWaitMailbox,
    kWaitSpin,
    kWaitForever,
    kWaitReplay,  ///< It has run ahead, and waits for the card's time.
};

/// What ends a wait whose condition does not come true.
struct WaitLimit {
    uint64_t cycles = device::kUntimed;
    /// The wait also ends once this word is not 0. Its tile must then call `wake_if_cancelled`.
    const volatile uint32_t* cancel_word = nullptr;
};

inline bool passes(uint32_t word, device::Until test, uint32_t value) {
    switch (test) {
        case device::Until::kEqual:
            return word == value;
        case device::Until::kAtLeast:
            return word >= value;
        case device::Until::kDifferent:
            return word != value;
        default:
            return static_cast<int32_t>(word - value) >= 0;
    }
}

/// The label's text with its numbers in place.
std::string text_of(const device::WaitLabel& label);

}  // namespace sunfleck::blackhole
