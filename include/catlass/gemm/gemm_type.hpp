#pragma once

#include "catlass/catlass.hpp"

namespace Catlass::Gemm {

/// An operand of a product: its element type, its layout and the memory that it is in.
template <class Element_, class Layout_, AscendC::TPosition POSITION_ = AscendC::TPosition::GM>
struct GemmType {
    using Element = Element_;
    using Layout = Layout_;
    static constexpr AscendC::TPosition POSITION = POSITION_;
};

}  // namespace Catlass::Gemm
