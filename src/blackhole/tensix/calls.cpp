#include "blackhole/tensix/calls.hpp"

#include "sim/core.hpp"

namespace sunfleck::blackhole {
namespace {

Processor& running() { return *static_cast<Processor*>(engine::Cpu::current()); }

// The loop has come round with nothing in between, and can end only when memory changes.
void spin(unsigned cycles) {
    Processor& cpu = running();
    const auto site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
    if (cpu.spin_site == site && cpu.spin_time == cpu.now) {
        cpu.park_on_activity({kWaitSpin});
    } else {
        cpu.core().notify(cpu.now);
        cpu.catch_up();
    }
    // No yield from here to the next turn, or a change could fall between the test and the park.
    cpu.now += cycles;
    cpu.spin_site = site;
    cpu.spin_time = cpu.now;
}

void loop_forever() {
    Processor& cpu = running();
    for (;;) {
        cpu.park({kWaitForever});
    }
}

}  // namespace

const device::CommonCalls& common_calls() {
    static const device::CommonCalls calls = [] {
        device::CommonCalls table{};
        add_buffer_calls(table);
        add_word_calls(table);
        add_debug_calls(table);
        return table;
    }();
    return calls;
}

jit::MeterHooks meter_hooks() {
    return {.clock_offset = engine::running_clock_offset(),
            .yield = [] { running().yield(); },
            .yield_from_private_code = [] { running().yield_from_private_code(); },
            .spin = &spin,
            .loop_forever = &loop_forever};
}

}  // namespace sunfleck::blackhole
