// Each core passes its tile to a core further round the group.
// Arguments: a0 source, a1 destination, a2 how many ranks further.
#pragma once

#include "komorebi/device/km_port.hpp"

constexpr uint32_t kHandlerRotate = 1;

constexpr uint32_t kOwnTile = 0;
constexpr km::Arrival kArrival{.cb = 1, .pages = 1};
constexpr uint32_t kPort = 0;
