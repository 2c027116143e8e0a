// Reads what km:: keeps in a core's L1: its commands, give-ups, ports, broadcasts and messages.
#pragma once

#include "blackhole/card.hpp"
#include "sunfleck/run.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

inline const km::detail::Control& control_of(blackhole::Card& card, unsigned core) {
    return *reinterpret_cast<const km::detail::Control*>(
        card.core(core).l1(device::kControlAddress));
}

inline const km::detail::Talk& talk_of(blackhole::Card& card, unsigned core) {
    return *reinterpret_cast<const km::detail::Talk*>(card.core(core).l1(km::detail::kTalkAddress));
}

/// The tail of its message queue leaves out a run in progress, which another core counts.
CoreState state_of(blackhole::Card& card, unsigned core);

}  // namespace sunfleck::detail
