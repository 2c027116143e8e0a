// Small matrix products on the calling thread, for the software cores' arithmetic. They use the
// micro-kernels of the host's Block MMAD, which is the one to call for anything larger than a
// cache.
#pragma once

#include <cstdint>

#include "sunfleck_math/gemm_kernels.hpp"

namespace sunfleck::math::gemm {

using detail::gemm::Element;
using detail::gemm::Operand;

/// A row-major matrix of sums: int32 for Element::kInt8, else float.
struct Accumulator {
    void* data;
    std::int64_t row_stride;
};

struct Extent {
    int m;
    int n;
    int k;
};

/// c = a b, or with `accumulate` c += a b. `c` must not overlap `a` or `b`. Row-major float32
/// operands are multiplied where they lie. Allocates nothing and takes about 40 KiB of stack.
void multiply(Element element, const Operand& a, const Operand& b, const Accumulator& c,
              Extent extent, bool accumulate);

}  // namespace sunfleck::math::gemm
