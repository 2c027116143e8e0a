// Adds one tile from each core of the group, `turns` times in a command. `sum` leaves each total
// with rank 0, and `sum_everywhere` with every rank.
// Arguments: a0 source, a1 destination, a2 km::kReduceOwner or km::kReduceTree, a3 turns.
#pragma once

#include "komorebi/device/km_tree.hpp"

constexpr uint32_t kHandlerSum = 1;
constexpr uint32_t kHandlerSumEverywhere = 2;

constexpr uint32_t kOwnTile = 0;
constexpr uint32_t kParts = 1;
constexpr uint32_t kPartialSum = 16;
constexpr uint32_t kTotal = 17;
