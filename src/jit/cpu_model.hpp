#pragma once

#include <optional>

namespace sunfleck::jit {

/// The small in-order RISC-V CPU that metered code stands for. What is not listed takes a cycle.
struct CpuModel {
    /// 32 or 64. Code for a 32-bit CPU may cast a pointer to uint32_t, as the host's C++ may not.
    unsigned pointer_bits;

    unsigned load_cycles;
    unsigned store_cycles;
    unsigned branch_cycles;  ///< With its comparison.
    unsigned multiply_cycles;
    unsigned divide_cycles;
    /// Without these, a kernel that needs the instruction is refused.
    std::optional<unsigned> float_divide_cycles;
    std::optional<unsigned> square_root_cycles;
    /// If not 0, several CPUs share the globals, and a word of those or of the stack takes this
    /// long.
    unsigned local_word_cycles = 0;
    /// What one of the cycles above is on the machine's clock.
    double scale = 1;
};

}  // namespace sunfleck::jit
