// Reads what ports, broadcasts and messages keep in a core's L1.
#pragma once

#include "blackhole/card.hpp"
#include "sunfleck/talk.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

inline const km::detail::Control& control_of(blackhole::Card& card, unsigned core) {
    return *reinterpret_cast<const km::detail::Control*>(
        card.core(core).l1(device::kControlAddress));
}

inline const km::detail::Talk& talk_of(blackhole::Card& card, unsigned core) {
    return *reinterpret_cast<const km::detail::Talk*>(card.core(core).l1(km::detail::kTalkAddress));
}

/// The name of a kWhere code of theirs, or else its number.
std::string talk_place_name(uint32_t where);

/// `tail` is that of the run in progress, if the core is in one.
TalkState talk_state_of(const km::detail::Talk& talk, uint32_t tail);

}  // namespace sunfleck::detail
