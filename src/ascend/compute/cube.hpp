// The arithmetic and shuffles that a run spends its time in, compiled for each instruction set.
#pragma once

#include <cstddef>

#include "ascend/chip/instruction.hpp"
#include "math/isa.hpp"

namespace sunfleck::ascend {

struct CubeOperands {
    std::byte* c;
    const std::byte* a;
    const std::byte* b;
    const std::byte* bias;
    const std::byte* index;
};

struct CubeKernels {
    /// Computes whole fractals of C. Floats are summed in the order of k.
    void (*multiply)(const Multiply& shape, const CubeOperands& operands);
    /// Transposes one fractal of 16-bit elements.
    void (*transpose_fractal)(std::byte* to, const std::byte* from);
    /// Copies the whole units of as many bands of rows as there are, and returns the rows done.
    int64_t (*scatter_bands)(const CopyRows& copy, std::byte* to, const std::byte* from);
};

SUNFLECK_FOR_EACH_ISA(const CubeKernels& cube_kernels())

inline const CubeKernels& active_cube_kernels() {
    const math::Isa isa = math::active_isa();
    return SUNFLECK_FOR_ISA(isa, cube_kernels)();
}

}  // namespace sunfleck::ascend
