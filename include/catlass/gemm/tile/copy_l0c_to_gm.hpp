#pragma once

#include "catlass/gemm/helper.hpp"

namespace Catlass::Gemm::Tile {

/// Stores exactly the extent of `layoutDst`, rounding float to half or bfloat16_t if need be.
template <class ArchTag, class ElementAccumulator, class GmType>
struct CopyL0CToGm {
    using ElementDst = typename GmType::Element;
    using ElementSrc = ElementAccumulator;
    using LayoutDst = typename GmType::Layout;
    using LayoutSrc = layout::zN;

    static_assert(
        std::is_same_v<ElementDst, ElementSrc> ||
            (std::is_same_v<ElementSrc, float> && detail::IS_ONE_OF<ElementDst, half, bfloat16_t>),
        "C must be float, half or bfloat16_t for a float accumulator, and int32_t for int8_t");

    void operator()(const AscendC::GlobalTensor<ElementDst>& dst,
                    const AscendC::LocalTensor<ElementSrc>& src, const LayoutDst& layoutDst,
                    const LayoutSrc& layoutSrc, uint8_t unitFlag = 0,
                    detail::Site site = detail::Site::here()) const {
        AscendC::FixpipeParamsV220 params(layoutDst.shape(1), layoutDst.shape(0),
                                          layoutSrc.stride(3) / layoutSrc.stride(0),
                                          layoutDst.stride(0), false);
        params.quantPre = std::is_same_v<ElementDst, half>         ? F322F16
                          : std::is_same_v<ElementDst, bfloat16_t> ? F322BF16
                                                                   : NoQuant;
        params.unitFlag = unitFlag;
        AscendC::Fixpipe<ElementDst, ElementSrc, AscendC::CFG_ROW_MAJOR>(dst, src, params, site);
    }
};

}  // namespace Catlass::Gemm::Tile
