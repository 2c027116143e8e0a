// Chooses the micro-kernels for a processor.
#pragma once

#include "math/isa.hpp"
#include "sunfleck_math/gemm_kernels.hpp"

namespace sunfleck::math::gemm {

using detail::gemm::Element;
using detail::gemm::Kernels;

/// Dot-product instructions that only some processors of an instruction set have.
struct Extensions {
    bool int8_dot = false;      ///< AVX-512 VNNI, AVX-VNNI, or Arm's SDOT
    bool bfloat16_dot = false;  ///< AVX-512 BF16, where it beats the float multiply-add
};

SUNFLECK_FOR_EACH_ISA(const Kernels& kernels(Element element, Extensions extensions))

/// The fastest routines within the active instruction set.
const Kernels& fastest_kernels(Element element);

/// With false, `fastest_kernels` leaves the extensions unused, in the whole process. For tests.
void allow_extensions(bool allowed);

}  // namespace sunfleck::math::gemm
