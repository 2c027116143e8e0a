// The second stage of the host's pipeline: a tile that will be needed next, dealt out in equal
// shares to the tile multiplications that come before it.
#pragma once

#include "catlass/arch/host.hpp"
#include "catlass/layout/extents.hpp"

namespace Catlass::detail {

class HostLookahead {
public:
    /// Nothing to fetch.
    HostLookahead() = default;

    /// A tile with no stride of 1 is left to the processor.
    template <class Element>
    HostLookahead(const AscendC::GlobalTensor<Element>& tile, const Extents<2>& layout,
                  uint32_t shares)
        : run_(reinterpret_cast<uintptr_t>(tile.GetPhyAddr())) {
        const int inner = layout.stride(1) == 1 ? 1 : 0;
        if (layout.stride(inner) != 1 || layout.shape(0) == 0 || layout.shape(1) == 0) {
            return;
        }
        stride_ = layout.stride(1 - inner) * int64_t{sizeof(Element)};
        runsLeft_ = layout.shape(1 - inner);
        runBytes_ = layout.shape(inner) * sizeof(Element);
        runsPerShare_ = CeilDiv(runsLeft_, shares);
        bytesPerShare_ =
            RoundUp<micro::kPrefetchBytes>(CeilDiv(runBytes_, Max(shares / runsLeft_, 1U)));
    }

    /// The next share: some whole runs of adjacent elements, or a part of one.
    micro::Prefetch Take() {
        if (runsLeft_ == 0) {
            return {};
        }
        const uint32_t runs = Min(runsPerShare_, runsLeft_);
        const uint32_t bytes = Min(bytesPerShare_, runBytes_ - taken_);
        const micro::Prefetch share{reinterpret_cast<const void*>(run_ + taken_), stride_,
                                    static_cast<int>(runs), static_cast<int>(bytes)};
        taken_ += bytes;
        if (taken_ == runBytes_) {
            taken_ = 0;
            run_ += runs * stride_;
            runsLeft_ -= runs;
        }
        return share;
    }

private:
    uintptr_t run_ = 0;
    int64_t stride_ = 0;
    uint32_t runsLeft_ = 0;
    uint32_t runBytes_ = 0;
    uint32_t runsPerShare_ = 0;
    uint32_t bytesPerShare_ = 0;
    uint32_t taken_ = 0;  ///< bytes of the current run
};

}  // namespace Catlass::detail
