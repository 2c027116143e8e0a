// From L1 into L0A, L0B and the bias table. `layoutDst` gives the extent; `layoutSrc` the strides.
#pragma once

#include "catlass/gemm/helper.hpp"

namespace Catlass::detail {

/// One LoadData for each row of fractals, which is how both zZ and nZ are ordered.
template <class Element, class LayoutDst, class LayoutSrc>
void LoadFractals(const AscendC::LocalTensor<Element>& dst,
                  const AscendC::LocalTensor<Element>& src, const LayoutDst& layoutDst,
                  const LayoutSrc& layoutSrc, bool transpose, Site site) {
    const AscendC::LoadData2DParams params(
        0, layoutDst.shape(3), layoutSrc.stride(3) / FRACTAL<Element>, 0, 0, transpose, 0);
    for (uint32_t row = 0; row < layoutDst.shape(1); ++row) {
        AscendC::LoadData(dst[row * layoutDst.stride(1)], src[row * layoutSrc.stride(1)], params,
                          site);
    }
}

/// A 3D load of `lines` lines of `length` elements, from strips `stripStride` elements apart.
template <class Element>
void LoadAcrossLines(const AscendC::LocalTensor<Element>& dst,
                     const AscendC::LocalTensor<Element>& src, uint32_t lines, uint32_t length,
                     int64_t stripStride, Site site) {
    AscendC::LoadData3DParamsV2<Element> params;
    params.l1H = 1;
    params.l1W = stripStride / C0<Element>;
    params.channelSize = params.kExtension = length;
    params.mExtension = lines;
    params.enTranspose = true;
    AscendC::LoadData(dst, src, params, site);
}

}  // namespace Catlass::detail

namespace Catlass::Gemm::Tile {

template <class ArchTag, class L1Type>
struct CopyL1ToL0A {
    using Element = typename L1Type::Element;
    using LayoutSrc = typename L1Type::Layout;
    using LayoutDst = layout::zZ;

    void operator()(const AscendC::LocalTensor<Element>& dst,
                    const AscendC::LocalTensor<Element>& src, const LayoutDst& layoutDst,
                    const LayoutSrc& layoutSrc, detail::Site site = detail::Site::here()) const {
        constexpr bool TRANSPOSE = std::is_same_v<LayoutSrc, layout::nZ>;
        if constexpr (!TRANSPOSE || sizeof(Element) == 2) {
            detail::LoadFractals(dst, src, layoutDst, layoutSrc, TRANSPOSE, site);
        } else if constexpr (sizeof(Element) == 4) {
            // Its rows hold a multiple of 16 floats, which TileMmad tells Mmad.
            detail::LoadAcrossLines(dst, src, RoundUp<C0_NUM_PER_FRACTAL>(layoutDst.orgShape(1)),
                                    layoutDst.orgShape(0), layoutSrc.stride(1), site);
        } else {
            // A square of 32 x 32 bytes gives a fractal each to two rows of fractals.
            const uint32_t squares = layoutDst.shape(3);
            for (uint32_t row = 0; 2 * row < layoutDst.shape(1); ++row) {
                AscendC::LoadDataWithTranspose(
                    dst[2 * row * layoutDst.stride(1)], src[row * layoutSrc.stride(1)],
                    AscendC::LoadData2dTransposeParams(0, squares, 1, 0, squares - 1), site);
            }
        }
    }
};

template <class ArchTag, class L1Type>
struct CopyL1ToL0B {
    using Element = typename L1Type::Element;
    using LayoutSrc = typename L1Type::Layout;
    using LayoutDst = layout::nZ;

    void operator()(const AscendC::LocalTensor<Element>& dst,
                    const AscendC::LocalTensor<Element>& src, const LayoutDst& layoutDst,
                    const LayoutSrc& layoutSrc, detail::Site site = detail::Site::here()) const {
        constexpr bool TRANSPOSE = std::is_same_v<LayoutSrc, layout::zN>;
        if constexpr (!TRANSPOSE || sizeof(Element) == 2) {
            detail::LoadFractals(dst, src, layoutDst, layoutSrc, TRANSPOSE, site);
        } else if constexpr (sizeof(Element) == 4) {
            detail::LoadAcrossLines(dst, src, layoutDst.orgShape(0), layoutDst.orgShape(1),
                                    layoutSrc.stride(3), site);
        } else {
            // A square of 32 x 32 bytes gives two neighbouring fractals.
            const AscendC::LoadData2dTransposeParams params(
                0, CeilDiv<2>(layoutDst.shape(3)), layoutSrc.stride(3) / (2 * BYTE_PER_FRACTAL), 1,
                0);
            for (uint32_t row = 0; row < layoutDst.shape(1); ++row) {
                AscendC::LoadDataWithTranspose(dst[row * layoutDst.stride(1)],
                                               src[2 * row * layoutSrc.stride(1)], params, site);
            }
        }
    }
};

/// Reads a multiple of 64 bytes from L1.
template <class ArchTag, class ElementDst, class ElementSrc>
struct CopyL1ToBT {
    using LayoutSrc = layout::VectorLayout;
    using LayoutDst = layout::VectorLayout;

    void operator()(const AscendC::LocalTensor<ElementDst>& dst,
                    const AscendC::LocalTensor<ElementSrc>& src, const LayoutDst& layoutDst,
                    const LayoutSrc& /*layoutSrc*/,
                    detail::Site site = detail::Site::here()) const {
        const auto blocks = CeilDiv<2 * BYTE_PER_BLK>(layoutDst.shape(0) * sizeof(ElementSrc));
        AscendC::DataCopy(dst, src, AscendC::DataCopyParams(1, blocks, 0, 0), site);
    }
};

}  // namespace Catlass::Gemm::Tile
