// The last step of the vector cores' kernels: rounding a chunk of rows and storing it.
#pragma once

#include "catlass/arch/resource.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catlass::detail {

/// In UB a chunk's rows lie this many elements apart, which suits 16-bit and 32-bit types alike.
constexpr uint32_t ChunkPitch(uint32_t columns) { return RoundUp<C0_NUM_PER_FRACTAL>(columns); }

/// The parameters that copy a chunk between UB and rows of GM that are `pitch` elements apart.
template <class Element>
constexpr AscendC::DataCopyExtParams ChunkCopy(const MatrixCoord& extent, int64_t pitch,
                                               bool intoUb) {
    const uint32_t bytes = extent.column() * sizeof(Element);
    const uint32_t gapInGm = extent.row() > 1 ? pitch * sizeof(Element) - bytes : 0;
    const uint32_t gapInUb = (ChunkPitch(extent.column()) * sizeof(Element) - bytes) / BYTE_PER_BLK;
    return {static_cast<uint16_t>(extent.row()), bytes, intoUb ? gapInGm : gapInUb,
            intoUb ? gapInUb : gapInGm, 0};
}

template <class Element>
void LoadChunk(const AscendC::LocalTensor<Element>& dst, const AscendC::GlobalTensor<Element>& src,
               const MatrixCoord& extent, int64_t pitch, Site site = Site::here()) {
    AscendC::DataCopyPad(dst, src, ChunkCopy<Element>(extent, pitch, true),
                         AscendC::DataCopyPadExtParams<Element>(), site);
}

/// Owns one buffer of UB, and flag 0 in each direction between V and MTE3.
template <class Element>
class VectorStore {
    using Event = AscendC::HardEvent;

public:
    explicit VectorStore(const AscendC::LocalTensor<Element>& buffer) : buffer_(buffer) {
        AscendC::SetFlag<Event::MTE3_V>(EVENT_ID0);
    }
    VectorStore(const VectorStore&) = delete;
    VectorStore& operator=(const VectorStore&) = delete;
    ~VectorStore() { AscendC::WaitFlag<Event::MTE3_V>(EVENT_ID0); }

    /// V may overwrite `values` as soon as this returns.
    template <class Value>
    void operator()(const AscendC::GlobalTensor<Element>& dst, int64_t pitch,
                    const AscendC::LocalTensor<Value>& values, const MatrixCoord& extent) {
        const uint32_t count = extent.row() * ChunkPitch(extent.column());
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::WaitFlag<Event::MTE3_V>(EVENT_ID0);
        if constexpr (std::is_same_v<Element, Value>) {
            AscendC::DataCopy(buffer_, values, count);
        } else {
            AscendC::Cast(buffer_, values, AscendC::RoundMode::CAST_RINT, count);
        }
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::SetFlag<Event::V_MTE3>(EVENT_ID0);
        AscendC::WaitFlag<Event::V_MTE3>(EVENT_ID0);
        AscendC::DataCopyPad(dst, buffer_, ChunkCopy<Element>(extent, pitch, false));
        AscendC::SetFlag<Event::MTE3_V>(EVENT_ID0);
    }

private:
    AscendC::LocalTensor<Element> buffer_;
};

}  // namespace Catlass::detail
