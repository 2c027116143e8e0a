#pragma once

#include "komorebi/command_ledger.hpp"

namespace sunfleck::detail {

/// Where in L1 the kernels note their first commands, and for how many there is room.
struct TracePlace {
    uint32_t address = 0;
    uint32_t sequences = 0;

    std::span<const Trace::Record> records_of(const blackhole::Tensix& core) const {
        return {reinterpret_cast<const Trace::Record*>(core.l1(address)), sequences};
    }
};

/// Of the cores of one island, whose ledger this is.
Trace read_trace(Device& device, layout::Group ranks, const CommandLedger& ledger,
                 TracePlace place);

}  // namespace sunfleck::detail
