// A kernel's clock, and what its metered code calls.
#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {
namespace {

void spin(unsigned cycles) {
    KernelCpu::running().spin(reinterpret_cast<uintptr_t>(__builtin_return_address(0)), cycles);
}

void loop_forever() {
    KernelCpu& cpu = KernelCpu::running();
    for (;;) {
        cpu.park({kWaitForever});
    }
}

}  // namespace

jit::MeterHooks meter_hooks() {
    return {.clock_offset = sim::running_clock_offset(),
            .yield = [] { KernelCpu::running().yield(); },
            .yield_from_private_code = [] { KernelCpu::running().yield_from_private_code(); },
            .spin = &spin,
            .loop_forever = &loop_forever};
}

void add_time_calls(device::CommonCalls& calls) {
    calls.await_activity = [](uint64_t until, const device::WaitLabel& label) {
        KernelCpu::enter().await_activity(until, label);
    };
    calls.end_polling = [] { KernelCpu::enter().end_polling(); };
    calls.has_passed = [](uint64_t time) { return KernelCpu::enter().now >= time; };
    calls.clock = [] { return KernelCpu::enter().read_clock(); };
    calls.spend = [](uint64_t cycles) { KernelCpu::enter().spend(cycles); };
}

}  // namespace sunfleck::blackhole
