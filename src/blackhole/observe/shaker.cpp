#include "blackhole/observe/shaker.hpp"

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

// Mostly nothing, sometimes about a transfer's latency, and now and then far longer.
Cycles Shaker::delay() {
    const uint64_t bits = random_();
    return (bits >> 8) % (bits % 32 == 0 ? 16384 : bits % 4 == 1 ? 1024 : 1);
}

void Shaker::loaded(std::span<Tensix* const> cores) {
    for (Tensix* core : cores) {
        for (Processor& cpu : core->cpus()) {
            departures_.erase(&cpu);
            if (cpu.state() != sim::Cpu::State::kOff) {
                cpu.skip_to(cpu.now + delay());
            }
        }
    }
}

void Shaker::gave_pages(Processor& cpu, uint32_t /*id*/, bool /*back*/) { cpu.now += delay(); }

void Shaker::passed_barrier(Processor& cpu, uint32_t /*flags*/, uint32_t /*tag*/) {
    cpu.now += delay();
}

// Packets keep their order on a route, and only there. A multicast shares the routes of all.
void Shaker::issuing(Processor& cpu, Request& request) {
    cpu.now += delay();
    request.time = cpu.now + delay();
    if (request.target_kind == TileKind::kX280) {
        request.time = cpu.now;  // Its mailbox takes a core's mail in the order of issue.
        return;
    }
    auto& departures = departures_[&cpu];
    request.for_each_target(cpu.tensix.map, [&](TileId target) {
        request.time = std::max(request.time, departures[{request.noc(), target}] + 1);
    });
    request.for_each_target(cpu.tensix.map, [&](TileId target) {
        departures[{request.noc(), target}] = request.time;
    });
}

}  // namespace sunfleck::blackhole
