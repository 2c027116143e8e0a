// From global memory into L1's fractals. Like every tile functor, these take the caller's line as a
// last, hidden argument, so that a finding names the pipeline and not this file.
#pragma once

#include "catlass/gemm/gemm_type.hpp"
#include "catlass/gemm/helper.hpp"

namespace Catlass::Gemm::Tile {

/// RowMajor and zN become zN; ColumnMajor and nZ become nZ.
template <class ArchTag, class GmType>
struct CopyGmToL1 {
    using Element = typename GmType::Element;
    using LayoutSrc = typename GmType::Layout;
    using LayoutDst = std::conditional_t<detail::ALONG_ROWS<LayoutSrc>, layout::zN, layout::nZ>;

    static_assert(
        detail::IS_ONE_OF<LayoutSrc, layout::RowMajor, layout::ColumnMajor, layout::zN, layout::nZ>,
        "A and B must be RowMajor, ColumnMajor, zN or nZ");

    void operator()(const AscendC::LocalTensor<Element>& dst,
                    const AscendC::GlobalTensor<Element>& src, const LayoutDst& layoutDst,
                    const LayoutSrc& layoutSrc, detail::Site site = detail::Site::here()) const {
        // A line is a row of a zN matrix or a column of an nZ one; a strip is C0 of every line.
        constexpr uint32_t C0 = detail::C0<Element>;
        constexpr int LINES = detail::ALONG_ROWS<LayoutSrc> ? 0 : 1;
        constexpr int STRIPS = detail::ALONG_ROWS<LayoutSrc> ? 3 : 1;
        const uint32_t dstStrip = layoutDst.stride(STRIPS) / C0;
        if constexpr (LayoutSrc::RANK == 2) {
            const int64_t pitch = layoutSrc.stride(LINES);
            const uint32_t lines = layoutSrc.shape(LINES);
            const uint32_t atOnce = pitch < STRIDE_LIMIT ? lines : 1;
            for (uint32_t line = 0; line < lines; line += atOnce) {
                AscendC::DataCopy(dst[line * C0], src[line * pitch],
                                  AscendC::Nd2NzParams(1, atOnce, layoutSrc.shape(1 - LINES), 0,
                                                       atOnce > 1 ? pitch : 0, dstStrip, 1, 0),
                                  site);
            }
        } else {
            const uint32_t lines = layoutSrc.orgShape(LINES);
            const uint32_t strips = layoutSrc.shape(STRIPS);
            const int64_t gap = layoutSrc.stride(STRIPS) / C0 - lines;
            const uint32_t atOnce = gap < STRIDE_LIMIT ? strips : 1;
            for (uint32_t strip = 0; strip < strips; strip += atOnce) {
                AscendC::DataCopy(
                    dst[strip * dstStrip * C0], src[strip * layoutSrc.stride(STRIPS)],
                    AscendC::DataCopyParams(atOnce, lines, atOnce > 1 ? gap : 0, dstStrip - lines),
                    site);
            }
        }
    }
};

/// A row vector, and not a byte beyond it.
template <class ArchTag, class Element>
struct CopyGmToL1<ArchTag, GemmType<Element, layout::VectorLayout>> {
    using LayoutSrc = layout::VectorLayout;
    using LayoutDst = layout::VectorLayout;

    void operator()(const AscendC::LocalTensor<Element>& dst,
                    const AscendC::GlobalTensor<Element>& src, const LayoutDst& /*layoutDst*/,
                    const LayoutSrc& layoutSrc, detail::Site site = detail::Site::here()) const {
        AscendC::DataCopy(dst, src, AscendC::Nd2NzParams(1, 1, layoutSrc.shape(0), 0, 0, 1, 1, 0),
                          site);
    }
};

}  // namespace Catlass::Gemm::Tile
