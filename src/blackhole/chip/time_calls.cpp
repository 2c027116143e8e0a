// A kernel's clock, and what its metered code calls.
#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {
namespace {

void spin(unsigned cycles) {
    KernelCpu::running().spin(reinterpret_cast<uintptr_t>(__builtin_return_address(0)), cycles);
}

void return_to_shared_code() {
    if (KernelCpu& cpu = KernelCpu::running(); cpu.is_ahead()) {
        cpu.settle();
    }
}

void loop_forever() {
    KernelCpu& cpu = KernelCpu::running();
    cpu.settle();
    for (;;) {
        cpu.park({kWaitForever});
    }
}

}  // namespace

jit::MeterHooks meter_hooks() {
    return {
        .clock_offset = sim::running_clock_offset(),
        .yield = [] { KernelCpu::running().yield_from_acting(false); },
        .yield_from_private_code = [] { KernelCpu::running().yield_from_acting(true); },
        .yield_from_looking =
            [](const std::byte* state, bool is_private) {
                KernelCpu::running().yield_from_looking(state, is_private);
            },
        .spin = &spin,
        .return_to_shared_code = &return_to_shared_code,
        .loop_forever = &loop_forever,
        .spoilt_return = [] { KernelCpu::running().stop_core(sim::Fault::Kind::kSpoiltReturn); }};
}

void add_time_calls(device::CommonCalls& calls) {
    calls.await_activity = [](uint64_t until, const device::WaitLabel& label) {
        KernelCpu& cpu = KernelCpu::enter();
        cpu.await_activity(until, cpu.label_at(&label));
    };
    calls.end_polling = [] { KernelCpu::enter().end_polling(); };
    calls.has_passed = [](uint64_t time) { return KernelCpu::enter().now >= time; };
    calls.clock = [] { return KernelCpu::enter().read_clock(); };
    calls.spend = [](uint64_t cycles) { KernelCpu::enter().spend(cycles); };
}

}  // namespace sunfleck::blackhole
