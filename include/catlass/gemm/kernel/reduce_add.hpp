// The vector cores' part of split-K and stream-K: summing partial results, in a fixed order.
#pragma once

#include "catlass/gemm/kernel/vector_store.hpp"

namespace Catlass::Gemm::Kernel {

template <class ArchTag_, class ElementAccumulator_, class ElementOut_,
          uint32_t COMPUTE_LENGTH = 8192>
struct ReduceAdd {
    using ArchTag = ArchTag_;
    using ElementAccumulator = ElementAccumulator_;
    using ElementOut = ElementOut_;

    /// The most elements in a chunk. UB holds four: two inputs, the sum and the output.
    static constexpr uint32_t CHUNK = RoundDown<C0_NUM_PER_FRACTAL>(
        Min(COMPUTE_LENGTH, ArchTag::UB_SIZE / 4 / uint32_t{sizeof(ElementAccumulator)}));
    static_assert(CHUNK > 0, "COMPUTE_LENGTH must be at least 16");

    explicit ReduceAdd(Arch::Resource<ArchTag>& resource)
        : ub_(resource.ubBuf.template GetBufferByByte<ElementAccumulator>(0)),
          store_(ub_[3 * CHUNK].template ReinterpretCast<ElementOut>()) {
        AscendC::SetFlag<Event::V_MTE2>(EVENT_ID0);
        AscendC::SetFlag<Event::V_MTE2>(EVENT_ID1);
    }
    ~ReduceAdd() {
        AscendC::WaitFlag<Event::V_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<Event::V_MTE2>(EVENT_ID1);
    }

    /// Sums this vector core's share of `planes` consecutive runs of `elements`.
    void operator()(const AscendC::GlobalTensor<ElementOut>& dst,
                    const AscendC::GlobalTensor<ElementAccumulator>& src, uint64_t elements,
                    uint32_t planes) {
        constexpr uint32_t LINE = BYTE_PER_FRACTAL / sizeof(ElementOut);
        const uint64_t cores = AscendC::GetBlockNum() * AscendC::GetSubBlockNum();
        const uint64_t chunk = Min(RoundUp<LINE>(CeilDiv(elements, cores)), CHUNK);
        for (uint64_t at = AscendC::GetBlockIdx() * chunk; at < elements; at += cores * chunk) {
            Sum(dst[at], 0, MatrixCoord(1, Min(chunk, elements - at)), planes, 0,
                [&](uint32_t plane) { return src[plane * elements + at]; });
        }
    }

    /// Sums `part(0)` to `part(parts - 1)`, matrices of that extent, which fits a chunk.
    template <class Part>
    void Sum(const AscendC::GlobalTensor<ElementOut>& dst, int64_t dstPitch,
             const MatrixCoord& extent, uint32_t parts, int64_t srcPitch, Part part) {
        const uint32_t count = extent.row() * detail::ChunkPitch(extent.column());
        const auto sum = ub_[2 * CHUNK];
        for (uint32_t index = 0; index < parts; ++index, stage_ ^= 1) {
            const auto input = ub_[stage_ * CHUNK];
            AscendC::WaitFlag<Event::V_MTE2>(stage_);
            detail::LoadChunk(input, part(index), extent, srcPitch);
            AscendC::SetFlag<Event::MTE2_V>(stage_);
            AscendC::WaitFlag<Event::MTE2_V>(stage_);
            if (index == 0) {
                AscendC::DataCopy(sum, input, count);
            } else {
                AscendC::PipeBarrier<PIPE_V>();
                AscendC::Add(sum, sum, input, count);
            }
            AscendC::SetFlag<Event::V_MTE2>(stage_);
        }
        store_(dst, dstPitch, sum, extent);
    }

private:
    using Event = AscendC::HardEvent;

    AscendC::LocalTensor<ElementAccumulator> ub_;
    detail::VectorStore<ElementOut> store_;
    int32_t stage_ = 0;
};

}  // namespace Catlass::Gemm::Kernel
