// Adds all tiles of a tensor. Arguments: a0 the tensor, a1 its tiles, a2 the tensor for the total.
#pragma once

#include "komorebi/device/km_port.hpp"

constexpr uint32_t kHandlerSum = 1;

constexpr uint32_t kTiles = 0;
constexpr uint32_t kParts = 1;
constexpr uint32_t kPartialSum = 16;
constexpr km::Arrival kArrival{kParts, km::kTreeRounds};
