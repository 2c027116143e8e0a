// Reads what km:: keeps in a core's L1: its commands, give-ups, ports, broadcasts and messages.
#pragma once

#include "host/device.hpp"
#include "sunfleck/run.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

inline blackhole::Tensix& core_of(Device& device, uint32_t rank) {
    return device.system().core(device.topology.tile_of_rank(rank));
}

inline km::detail::Control& control_of(const blackhole::Tensix& core) {
    return *reinterpret_cast<km::detail::Control*>(core.l1(device::kControlAddress));
}

inline km::detail::Talk& talk_of(const blackhole::Tensix& core) {
    return *reinterpret_cast<km::detail::Talk*>(core.l1(km::detail::kTalkAddress));
}

/// What its own L1 and CPUs show: the agents know the rest.
CoreState state_of(const blackhole::Tensix& core);

/// "next" for km::kWhereNext.
std::string place_name(uint32_t where);

}  // namespace sunfleck::detail
