// How the host's Block MMAD templates reach the micro-kernels in libsunfleck. Internal: it may
// change in any release.
#pragma once

#include "sunfleck/export.hpp"
#include "sunfleck_math/gemm_kernels.hpp"

namespace sunfleck::detail::gemm {

/// The fastest routines within the active instruction set.
SUNFLECK_API const Kernels& active_kernels(Element element);

}  // namespace sunfleck::detail::gemm
