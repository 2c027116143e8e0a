// D(i, j) = (C(i, j) * scale[j]) * perTokenScale[i] + bias[j], computed in float on a vector core.
#pragma once

#include "catlass/gemm/helper.hpp"
#include "catlass/gemm/kernel/vector_store.hpp"

namespace Catlass::Epilogue::Block {

/// The three types are GemmTypes of float, half or bfloat16_t. The bias has the scale's type.
template <class ArchTag_, class ScaleType, class PerTokenScaleType, class DType>
class PerTokenDequant {
    using Event = AscendC::HardEvent;

public:
    using ArchTag = ArchTag_;
    using ElementScale = typename ScaleType::Element;
    using ElementPerTokenScale = typename PerTokenScaleType::Element;
    using ElementD = typename DType::Element;

    static_assert(Catlass::detail::IS_ONE_OF<ElementScale, float, half, bfloat16_t> &&
                      Catlass::detail::IS_ONE_OF<ElementD, float, half, bfloat16_t>,
                  "the scales and D must be float, half or bfloat16_t");
    static_assert(std::is_same_v<typename DType::Layout, layout::RowMajor>, "D must be RowMajor");

    /// Any of the three vectors may be null.
    struct Params {
        GM_ADDR ptrScale = nullptr;
        GM_ADDR ptrPerTokenScale = nullptr;
        GM_ADDR ptrD = nullptr;
        layout::RowMajor layoutD;
        GM_ADDR ptrBias = nullptr;
    };

    PerTokenDequant(Arch::Resource<ArchTag>& resource, const Params& params)
        : params_(params),
          ub_(resource.ubBuf.template GetBufferByByte<float>(0)),
          store_(ub_[OUTPUT].template ReinterpretCast<ElementD>()) {
        AscendC::SetFlag<Event::V_MTE2>(EVENT_ID0);
    }
    ~PerTokenDequant() { AscendC::WaitFlag<Event::V_MTE2>(EVENT_ID0); }

    /// Does this vector core's half of the block of D at `origin`. `gmC` holds the block's sums.
    void operator()(const MatrixCoord& origin, const MatrixCoord& block,
                    const AscendC::GlobalTensor<int32_t>& gmC, const layout::RowMajor& layoutC) {
        const uint32_t share = CeilDiv(block.row(), AscendC::GetSubBlockNum());
        const uint32_t begin = AscendC::GetSubBlockIdx() * share;
        const uint32_t end = Min(begin + share, block.row());
        const uint32_t band = CHUNK / Catlass::detail::ChunkPitch(block.column());
        LoadRow(SCALE, params_.ptrScale, origin.column(), block.column());
        LoadRow(BIAS, params_.ptrBias, origin.column(), block.column());
        for (uint32_t row = begin; row < end; row += band) {
            const MatrixCoord extent(Min(band, end - row), block.column());
            Load(VALUES, gmC[layoutC.GetOffset({row, 0})], extent, layoutC.stride(0));
            Scale(origin.row() + row, extent);
            store_(Catlass::detail::GlobalView<ElementD>(
                       params_.ptrD)[params_.layoutD.GetOffset(origin + MatrixCoord(row, 0))],
                   params_.layoutD.stride(0), ub_[VALUES], extent);
        }
    }

private:
    // Places in UB, in floats. L0C holds no row longer than 2,048.
    static constexpr uint32_t CHUNK = 8192;
    static constexpr uint32_t INPUT = 0;
    static constexpr uint32_t VALUES = CHUNK;
    static constexpr uint32_t OUTPUT = 2 * CHUNK;
    static constexpr uint32_t SCALE = 3 * CHUNK;
    static constexpr uint32_t BIAS = 4 * CHUNK;

    /// Leaves floats at `place`, ready for V.
    template <class Element>
    void Load(uint32_t place, const AscendC::GlobalTensor<Element>& src, const MatrixCoord& extent,
              int64_t pitch) {
        const auto input = ub_[INPUT].template ReinterpretCast<Element>();
        const uint32_t count = extent.row() * Catlass::detail::ChunkPitch(extent.column());
        AscendC::WaitFlag<Event::V_MTE2>(EVENT_ID0);
        Catlass::detail::LoadChunk(input, src, extent, pitch);
        AscendC::SetFlag<Event::MTE2_V>(EVENT_ID0);
        AscendC::WaitFlag<Event::MTE2_V>(EVENT_ID0);
        if constexpr (std::is_same_v<Element, float>) {
            AscendC::DataCopy(ub_[place], input, count);
        } else {
            AscendC::Cast(ub_[place], input, AscendC::RoundMode::CAST_NONE, count);
        }
        AscendC::SetFlag<Event::V_MTE2>(EVENT_ID0);
        AscendC::PipeBarrier<PIPE_V>();
    }

    void LoadRow(uint32_t place, GM_ADDR vector, uint32_t first, uint32_t count) {
        if (vector != nullptr) {
            Load(place, Catlass::detail::GlobalView<ElementScale>(vector)[first],
                 MatrixCoord(1, count), 0);
        }
    }

    void Scale(uint32_t firstRow, const MatrixCoord& extent) {
        const int32_t columns = extent.column();
        const auto eachRow = [&](GM_ADDR vector, auto step) {
            for (uint32_t row = 0; vector != nullptr && row < extent.row(); ++row) {
                step(ub_[VALUES + row * Catlass::detail::ChunkPitch(columns)], firstRow + row);
            }
            AscendC::PipeBarrier<PIPE_V>();
        };
        const auto perToken =
            Catlass::detail::GlobalView<ElementPerTokenScale>(params_.ptrPerTokenScale);
        eachRow(params_.ptrScale, [&](const auto& values, uint32_t) {
            AscendC::Mul(values, values, ub_[SCALE], columns);
        });
        eachRow(params_.ptrPerTokenScale, [&](const auto& values, uint32_t row) {
            AscendC::Muls(values, values, static_cast<float>(perToken.GetValue(row)), columns);
        });
        eachRow(params_.ptrBias, [&](const auto& values, uint32_t) {
            AscendC::Add(values, values, ub_[BIAS], columns);
        });
    }

    Params params_;
    AscendC::LocalTensor<float> ub_;
    Catlass::detail::VectorStore<ElementD> store_;
};

}  // namespace Catlass::Epilogue::Block
