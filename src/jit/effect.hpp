// What one of the host's instructions stands for on the modelled CPU.
#pragma once

#include <string_view>

#include "jit/assembly.hpp"
#include "jit/cpu_model.hpp"

namespace sunfleck::jit {

struct Effect {
    /// Without the access to `stack_slot`, which may be an artefact of the host's few registers.
    unsigned cycles = 1;
    std::string_view stack_slot;
    bool reads_slot = false;
    bool writes_slot = false;
    bool touches_shared_memory = false;  ///< Any but the stack and the kernel's own globals.
    bool leaves_state = false;           ///< Writes memory or a register that survives a call.
    bool stores_beyond_stack = false;
    const char* unsupported = nullptr;  ///< What it is, if the modelled CPU cannot execute it.
};

Effect effect_of(const Instruction& instruction, HostIsa isa, const CpuModel& cpu);

}  // namespace sunfleck::jit
