// The calls by which km:: takes card time for what it does not act out.
#include "blackhole/chip/cpu_model.hpp"
#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {
namespace {

using device::Toll;

Cycles cycles_of(Toll toll) {
    switch (toll) {
        case Toll::kL1Load:
            return costs::kL1Load - kTensixCpu.load_cycles;
        case Toll::kLineToL1:
            return costs::kLineToL1;
        case Toll::kTimedWait:
            return costs::kTimedWait;
        case Toll::kBufferTurn:
            return costs::kTimedWait + costs::kBufferWait + costs::kBufferAdvance;
        case Toll::kBlockCounts:
            return costs::kBlockCounts;
        case Toll::kCloseCommand:
            return costs::kCloseCommand;
        case Toll::kOverlayInstall:
            return costs::kOverlayInstall;
    }
    return 0;
}

void poll_core(uint32_t core, uint32_t steps, uint32_t noc) {
    Processor& cpu = Processor::enter();
    const CardMap& map = cpu.tensix.map;
    if (core >= map.grid.cores()) {
        cpu.fail("bad-noc-address", "core {} is polled, but the card has {}", core,
                 map.grid.cores());
    }
    noc = (noc ^ cpu.other_noc) & device::kOnNoc1;
    cpu.transfers.nocs[noc].additions += (steps & device::kLastPoll) != 0 ? 1 : 0;
    // A look is a read from L1. One that ends a spell of polling has been issued already.
    if ((steps & (device::kLastPoll | device::kStopPolls)) == device::kLastPoll) {
        cpu.now += costs::kIssueL1Read;
    }
    cpu.tensix.send({.time = cpu.now,
                     .word = steps,
                     .serial = cpu.transfers.issued++,
                     .sender = cpu.tile(),
                     .target = map.tile(TileKind::kTensix, core),
                     .kind = Request::Kind::kPoll,
                     .cpu = static_cast<uint8_t>(cpu.role),
                     .flags = static_cast<uint8_t>(noc)});
}

}  // namespace

void add_runtime_costs(device::CommonCalls& calls) {
    calls.pay = [](Toll toll, uint32_t times) {
        Processor::enter().spend(times * cycles_of(toll));
    };
    calls.poll_core = &poll_core;
}

}  // namespace sunfleck::blackhole
