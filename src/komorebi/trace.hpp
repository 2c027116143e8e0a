#pragma once

#include "komorebi/command_ledger.hpp"

namespace sunfleck::detail {

/// What the kernels have noted at `address` of their L1 about the first `sequences` commands.
Trace read_trace(blackhole::Card& card, const CommandLedger& ledger, uint32_t address,
                 uint32_t sequences);

}  // namespace sunfleck::detail
