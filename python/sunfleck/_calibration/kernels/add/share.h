#pragma once

#include "komorebi/device/km_worker.hpp"
#include "map.h"

/// This core's tiles. All three kernels ask here, so their loops cannot disagree.
inline km::Partition share_of(const km_command_t& command, uint32_t me) {
    const uint32_t tiles = km::handler(command) == kHandlerAdd ? command.a3 : 0;
    return km::partition(tiles, me - km::first(command), km::count(command));
}
