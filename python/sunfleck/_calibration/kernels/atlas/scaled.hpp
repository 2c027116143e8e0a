// Row A5: a kM x kN x kK matmul of int8, all in rows, with a scale for each row and each column.
//
// The cube's part is Block MMAD's. The vector cores do not use its epilogue: like the measured
// kernel, they apply a row's scale to one block of eight rows at a time, which all lie in one group
// of UB's banks.
#include "sunfleck/detail/ascend_instance.hpp"

using namespace AscendC;
using namespace Catlass;
using sunfleck::ascend::detail::Call;
using sunfleck::ascend::detail::Instance;

constexpr uint32_t kColumns = 256;

class Scaling {
public:
    struct Params {
        GM_ADDR column_scales;
        GM_ADDR row_scales;
        GM_ADDR result;
        layout::RowMajor layout;
        GM_ADDR bias;
    };

    Scaling(Arch::Resource<Arch::AtlasA2>&, const Params& params) : params_(params) {
        for (const int stage : {0, 1}) {
            SetFlag<HardEvent::V_MTE2>(stage);
            SetFlag<HardEvent::MTE3_V>(stage);
        }
    }
    ~Scaling() {
        for (const int stage : {0, 1}) {
            WaitFlag<HardEvent::V_MTE2>(stage);
            WaitFlag<HardEvent::MTE3_V>(stage);
        }
    }

    /// The two vector cores take the bands of a whole tile in turn.
    void operator()(const MatrixCoord& origin, const MatrixCoord& tile,
                    const GlobalTensor<int32_t>& sums, const layout::RowMajor&) {
        for (uint32_t row = GetSubBlockIdx() * kBand; row < tile.row(); row += 2 * kBand) {
            scale_band(origin.row() + row, origin.column(), sums[row * kColumns],
                       row / (2 * kBand) % 2);
        }
    }

private:
    static constexpr uint32_t kBand = 32, kCount = kBand * kColumns;
    static constexpr uint32_t kBlock = 8, kRepeat = 64, kRowBlocks = kColumns / kBlock;

    template <class T>
    static LocalTensor<T> next(uint32_t& address, uint32_t count) {
        return {TPosition::VECCALC, std::exchange(address, address + count * sizeof(T)), count};
    }
    struct Stage {
        uint32_t end;
        LocalTensor<int32_t> sums = next<int32_t>(end, kCount);
        LocalTensor<half> column_scales = next<half>(end, kColumns);
        LocalTensor<half> row_scales = next<half>(end, kBand);
        LocalTensor<half> result = next<half>(end, kCount);
    };

    void scale_band(uint32_t row, uint32_t column, const GlobalTensor<int32_t>& sums, int stage) {
        const auto halves = [](GM_ADDR at) { return Catlass::detail::GlobalView<half>(at); };
        const Stage& ub = stage == 0 ? even_ : odd_;
        WaitFlag<HardEvent::V_MTE2>(stage);
        DataCopy(ub.sums, sums, kCount);
        DataCopy(ub.column_scales, halves(params_.column_scales)[column], kColumns);
        DataCopy(ub.row_scales, halves(params_.row_scales)[row], kBand);
        SetFlag<HardEvent::MTE2_V>(stage);

        WaitFlag<HardEvent::MTE2_V>(stage);
        Cast(values_, ub.sums, RoundMode::CAST_RINT, kCount);
        Cast(column_scales_, ub.column_scales, RoundMode::CAST_NONE, kColumns);
        Cast(row_scales_, ub.row_scales, RoundMode::CAST_NONE, kBand);
        SetFlag<HardEvent::V_MTE2>(stage);
        PipeBarrier<PIPE_V>();
        for (uint32_t at = 0; at < kColumns; at += kRepeat) {
            Mul(scaled_[at], values_[at], column_scales_[at], uint64_t{kRepeat}, kBand,
                {1, 1, 1, kRowBlocks, kRowBlocks, 0});
        }
        Brcb(row_blocks_, row_scales_, kBand / kBlock, {1, kBlock});
        PipeBarrier<PIPE_V>();
        for (uint32_t at = 0; at < kBand; at += kBlock) {
            const LocalTensor<float> rows = scaled_[at * kColumns];
            Mul(rows, rows, row_blocks_[at * kBlock], uint64_t{kRepeat}, kRowBlocks,
                {kRowBlocks, kRowBlocks, 1, 1, 1, 0});
        }
        PipeBarrier<PIPE_V>();
        WaitFlag<HardEvent::MTE3_V>(stage);
        Cast(ub.result, scaled_, RoundMode::CAST_RINT, kCount);
        SetFlag<HardEvent::V_MTE3>(stage);

        WaitFlag<HardEvent::V_MTE3>(stage);
        constexpr uint32_t kHalvesInBlock = 16;
        DataCopy(
            halves(params_.result)[row * kN + column], ub.result,
            DataCopyParams(kBand, kColumns / kHalvesInBlock, 0, (kN - kColumns) / kHalvesInBlock));
        SetFlag<HardEvent::MTE3_V>(stage);
    }

    const Params params_;
    const Stage even_{0}, odd_{even_.end};
    uint32_t end_ = odd_.end;
    const LocalTensor<float> values_ = next<float>(end_, kCount);
    const LocalTensor<float> column_scales_ = next<float>(end_, kColumns);
    const LocalTensor<float> scaled_ = next<float>(end_, kCount);
    const LocalTensor<float> row_scales_ = next<float>(end_, kBand);
    const LocalTensor<float> row_blocks_ = next<float>(end_, kBand* kBlock);
};

using Bytes = Gemm::GemmType<int8_t, layout::RowMajor>;
using Block =
    Gemm::Block::BlockMmad<Gemm::MmadAtlasA2PreloadAsyncWithCallback<1, 2, 2, 2, 1, false, true>,
                           GemmShape<128, kColumns, 512>, GemmShape<128, kColumns, 128>, Bytes,
                           Bytes, Gemm::GemmType<int32_t, layout::RowMajor>>;
using Kernel =
    Gemm::Kernel::QuantMatmulMultiStageWorkspace<Block, Scaling,
                                                 Gemm::Block::GemmIdentityBlockSwizzle<3, 1>, 2>;

// Where the operands lie in GM. The ring of tiles between the cores comes last.
constexpr size_t kB = kM * kK, kResult = kB + kK * kN;
constexpr size_t kColumnScales = kResult + kM * kN * sizeof(half);
constexpr size_t kRowScales = kColumnScales + kN * sizeof(half);
constexpr size_t kRing = RoundUp<512>(kRowScales + kM * sizeof(half));

template <int32_t kCoreType>
static void run(const void* argument) {
    const Call& call = *static_cast<const Call*>(argument);
    uint8_t* gm = call.workspace;
    const Kernel::Arguments arguments{{kM, kN, kK},       call.cores,      gm,          gm + kB,
                                      gm + kColumnScales, gm + kRowScales, gm + kResult};
    Kernel().operator()<kCoreType>(Kernel::ToUnderlyingArguments(arguments, gm + kRing));
}

static Instance make_instance() {
    return {[](const Call& call) {
                return kRing + Kernel::GetWorkspaceSize({.aicCoreNum = call.cores});
            },
            run<AIC>, run<AIV>, nullptr};
}
