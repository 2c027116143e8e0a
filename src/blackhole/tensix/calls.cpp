#include "blackhole/tensix/calls.hpp"

#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

const device::CommonCalls& common_calls() {
    static const device::CommonCalls calls = [] {
        device::CommonCalls table{};
        add_time_calls(table);
        add_debug_calls(table);
        add_buffer_calls(table);
        add_word_calls(table);
        add_runtime_costs(table);
        return table;
    }();
    return calls;
}

jit::ProbeHook probe_hook() {
    return [](uintptr_t pointer, uint64_t bytes, jit::Probed kind, uintptr_t return_address) {
        Processor& cpu = Processor::of(KernelCpu::running());
        if (kind >= jit::Probed::kInvalidation) [[unlikely]] {
            kind == jit::Probed::kInvalidation ? cpu.tell(&Observer::invalidating)
                                               : cpu.check_stack(return_address - 1);
        } else if (pointer >= device::kZerosAddress && pointer < device::kL1Bytes &&
                   bytes <= device::kL1Bytes - pointer) {
            cpu.tell(&Observer::touching, pointer, bytes, kind, return_address - 1);
        }
    };
}

}  // namespace sunfleck::blackhole
