#include "sunfleck/detail/gemm_kernels.hpp"

#include "math/gemm/kernels.hpp"

namespace sunfleck::detail::gemm {

const Kernels& active_kernels(Element element) { return math::gemm::fastest_kernels(element); }

}  // namespace sunfleck::detail::gemm
