// What one line of the host compiler's assembly would do, and cost, on a small in-order CPU.
#pragma once

#include <string_view>

namespace sunfleck::jit {

enum class HostIsa { kX86, kArm };

#if defined(__x86_64__)
inline constexpr HostIsa kHostIsa = HostIsa::kX86;
#else
inline constexpr HostIsa kHostIsa = HostIsa::kArm;
#endif

// Blackhole's RISC-V CPUs, from Tenstorrent's ISA documentation.
inline constexpr unsigned kLoadCycles = 2;
inline constexpr unsigned kStoreCycles = 1;

struct Instruction {
    enum class Flow { kNext, kCall, kBranch, kJump, kReturn };

    Flow flow = Flow::kNext;
    std::string_view target;  ///< Of a call, branch or jump.
    /// Without the access to `stack_slot`, which may be an artefact of the host's few registers.
    unsigned cycles = 1;
    std::string_view stack_slot;
    bool reads_slot = false;
    bool writes_slot = false;
    bool touches_shared_memory = false;  ///< Any but the stack and the kernel's own globals.
    bool leaves_state = false;           ///< Writes memory or a register that survives a call.
    const char* unsupported = nullptr;   ///< What it is, if the card's CPUs cannot execute it.
};

/// `text` is an instruction without its indentation, in AT&T syntax on x86.
Instruction decode(HostIsa isa, std::string_view text);

}  // namespace sunfleck::jit
