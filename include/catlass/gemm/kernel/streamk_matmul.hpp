// Stream-K: the tiles of C that would leave cores idle in the last wave are cut along K, so that
// every core gets the same work. The pieces go to the workspace, and the vector cores sum them.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"
#include "catlass/gemm/kernel/reduce_add.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler, class ReduceAdd_>
class StreamkMatmul : public detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = detail::ProductParams<BlockMmad>;
    using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
    using Tile = typename BlockMmad::L1TileShape;
    using Partial = typename BlockMmad::ElementAccumulator;

    static_assert(detail::BlockRunner<BlockMmad>::STREAMS,
                  "StreamkMatmul needs the Streamk policy");
    static_assert(std::is_same_v<typename ReduceAdd_::ElementOut, typename BlockMmad::ElementC>,
                  "ReduceAdd must write the element type of C");
    static_assert(detail::ChunkPitch(Tile::N) <= ReduceAdd_::CHUNK,
                  "ReduceAdd's COMPUTE_LENGTH must hold a row of a tile");

public:
    using ReduceAdd = ReduceAdd_;

    struct Arguments {
        GemmCoord problemShape;
        uint32_t aicCoreNum;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrC;
        GM_ADDR ptrBias = nullptr;
    };

    struct Params : One {
        GM_ADDR ptrWorkspace = nullptr;
    };

    static size_t GetWorkspaceSize(const Arguments& args) {
        constexpr size_t LEAST_BYTES = 2 << 20;
        return Max(SlotOffset(args.aicCoreNum, 0) * sizeof(Partial), LEAST_BYTES);
    }

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* workspace) {
        return {One::Dense(args.problemShape, args.ptrA, args.ptrB, args.ptrC, args.ptrBias),
                workspace};
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        const BlockScheduler scheduler(params.problemShape, Tile::ToCoord(), Platform::CoreCount());
        const bool cuts = scheduler.GetWholeTiles() < scheduler.GetCoreLoops();
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Multiply(params, scheduler);
            if (cuts) {
                Platform::PublishProducts();
            }
        } else if (cuts) {
            Platform::AwaitProducts();
            Reduce(params, scheduler);
        }
        Platform::Drain();
    }

private:
    /// Each core has two tiles of the workspace.
    static size_t SlotOffset(uint32_t core, uint32_t piece) {
        return (2 * size_t{core} + piece) * Tile::MN;
    }

    static void Multiply(const Params& params, const BlockScheduler& scheduler) {
        const uint32_t core = Platform::CoreIndex();
        const auto whole = params.Whole();
        detail::BlockRunner<BlockMmad> runner;
        for (uint32_t task = core; task < scheduler.GetWholeTiles();
             task += Platform::CoreCount()) {
            const GemmCoord coord = scheduler.GetBlockCoord(task);
            runner.Submit(
                whole.Part(coord * Tile::ToCoord(), scheduler.GetActualBlockShape(coord)));
        }
        for (uint32_t index = 0; index < scheduler.GetPieceCount(core); ++index) {
            const auto piece = scheduler.GetPiece(core, index);
            auto part = whole.Part(piece.coord * Tile::ToCoord(), piece.shape);
            part.partial =
                detail::GlobalView<Partial>(params.ptrWorkspace)[SlotOffset(core, index)];
            runner.Submit(part);
        }
        runner.Finish();
    }

    // The cut tiles are dealt to the vector cores in bands of rows.
    static void Reduce(const Params& params, const BlockScheduler& scheduler) {
        const uint32_t cores = Platform::CoreCount() * AscendC::GetSubBlockNum();
        const uint32_t cutTiles = scheduler.GetCoreLoops() - scheduler.GetWholeTiles();
        const uint32_t band =
            Min(CeilDiv(Tile::M, cores / cutTiles), ReduceAdd::CHUNK / detail::ChunkPitch(Tile::N));
        const auto workspace = detail::GlobalView<Partial>(params.ptrWorkspace);
        const auto whole = params.Whole();
        Arch::Resource<typename BlockMmad::ArchTag> resource;
        ReduceAdd reduceAdd(resource);
        uint32_t dealt = 0;
        for (uint32_t task = scheduler.GetWholeTiles(); task < scheduler.GetCoreLoops(); ++task) {
            const GemmCoord coord = scheduler.GetBlockCoord(task);
            const GemmCoord shape = scheduler.GetActualBlockShape(coord);
            const uint32_t first = scheduler.GetFirstCore(task);
            for (uint32_t row = 0; row < shape.m(); row += band) {
                if (dealt++ % cores != Platform::CoreIndex()) {
                    continue;
                }
                const MatrixCoord origin(coord.m() * Tile::M + row, coord.n() * Tile::N);
                reduceAdd.Sum(whole.c[whole.layoutC.GetOffset(origin)], whole.layoutC.stride(0),
                              MatrixCoord(Min(band, shape.m() - row), shape.n()),
                              scheduler.GetLastCore(task) - first + 1, Tile::N, [&](uint32_t part) {
                                  const uint32_t piece =
                                      scheduler.GetPiece(first + part, 0).task == task ? 0 : 1;
                                  return workspace[SlotOffset(first + part, piece) + row * Tile::N];
                              });
            }
        }
    }
};

}  // namespace Catlass::Gemm::Kernel
