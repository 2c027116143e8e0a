// What plain C++ costs on a Tensix core's five RISC-V CPUs, in cycles.
//
// Source: Tenstorrent's ISA documentation.
#pragma once

#include "jit/cpu_model.hpp"

namespace sunfleck::blackhole {

inline constexpr jit::CpuModel kTensixCpu{
    .pointer_bits = 32,
    .load_cycles = 2,
    .store_cycles = 1,
    .branch_cycles = 2,  // 1 when predicted, and 5 when not.
    .multiply_cycles = 2,
    .divide_cycles = 16,  // From 6 to 33.
    // A floating-point division or square root halts these CPUs.
    .float_divide_cycles = std::nullopt,
    .square_root_cycles = std::nullopt,
};

}  // namespace sunfleck::blackhole
