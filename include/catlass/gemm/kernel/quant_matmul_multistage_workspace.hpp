// int8 with scales. A cube core passes its int32 tiles to its two vector cores through a ring of
// STAGES tiles in the workspace, so that scaling one tile overlaps multiplying the next.
#pragma once

#include "catlass/epilogue/block/per_token_dequant.hpp"
#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler, uint32_t STAGES>
class QuantMatmulMultiStageWorkspace
    : public detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = detail::ProductParams<BlockMmad>;
    using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
    using Tile = typename BlockMmad::L1TileShape;

    static_assert(std::is_same_v<typename BlockMmad::ElementC, int32_t>,
                  "the BlockMmad multiplies int8_t into int32_t; the epilogue has the type of D");
    static_assert(STAGES >= 1 && STAGES <= 15,
                  "STAGES is 1 to 15, the most that a cross-core flag counts");

public:
    static constexpr uint32_t WORKSPACE_STAGES = STAGES;

    struct Arguments {
        GemmCoord problemShape;
        uint32_t aicCoreNum;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrScale;          ///< one for each column, or null
        GM_ADDR ptrPerTokenScale;  ///< one for each row, or null
        GM_ADDR ptrD;
        GM_ADDR ptrBias = nullptr;  ///< added after the scales
    };

    /// The product's C is the workspace.
    struct Params : One {
        typename BlockEpilogue::Params epilogue;
    };

    static size_t GetWorkspaceSize(const Arguments& args) {
        return SlotOffset(args.aicCoreNum, 0) * sizeof(int32_t);
    }

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* workspace) {
        const GemmCoord& shape = args.problemShape;
        return {One::Dense(shape, args.ptrA, args.ptrB, workspace),
                {args.ptrScale,
                 args.ptrPerTokenScale,
                 args.ptrD,
                 {shape.m(), shape.n()},
                 args.ptrBias}};
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Multiply(params);
        } else {
            Dequantise(params);
        }
    }

private:
    static constexpr uint16_t FULL_FLAG = 0;
    static constexpr uint16_t FREE_FLAG = 1;
    static constexpr layout::RowMajor SLOT_LAYOUT{Tile::M, Tile::N};

    static size_t SlotOffset(uint32_t core, uint32_t turn) {
        return (size_t{core} * STAGES + turn % STAGES) * Tile::MN;
    }

    /// Calls `visit(origin, shape, slot, whether the slot is used again)` for each of a core's
    /// tiles.
    template <class Visit>
    static void ForEachTile(const Params& params, uint32_t core, Visit visit) {
        const BlockScheduler scheduler(params.problemShape, Tile::ToCoordMN());
        const uint32_t cores = Platform::CoreCount();
        for (uint32_t task = core; task < scheduler.GetCoreLoops(); task += cores) {
            const GemmCoord coord = scheduler.GetBlockCoord(task);
            visit(GemmCoord(coord * Tile::ToCoord()), scheduler.GetActualBlockShape(coord),
                  detail::GlobalView<int32_t>(params.ptrC)[SlotOffset(core, task / cores)],
                  task + STAGES * cores < scheduler.GetCoreLoops());
        }
    }

    static void Multiply(const Params& params) {
        uint32_t stored = 0;
        auto awaitSlot = [&] {
            if (stored++ >= STAGES) {
                AscendC::CrossCoreWaitFlag(FREE_FLAG);
            }
        };
        auto announce = [] { AscendC::CrossCoreSetFlag<2, PIPE_FIX>(FULL_FLAG); };
        detail::BlockRunner<BlockMmad> runner(MakeCallback(&awaitSlot), MakeCallback(&announce));
        ForEachTile(params, Platform::CoreIndex(),
                    [&](const GemmCoord& origin, const GemmCoord& shape, const auto& slot, bool) {
                        auto part = params.Whole().Part(origin, shape);
                        part.c = slot;
                        part.layoutC = SLOT_LAYOUT;
                        runner.Submit(part);
                    });
        runner.Finish();
    }

    static void Dequantise(const Params& params) {
        Arch::Resource<typename BlockMmad::ArchTag> resource;
        BlockEpilogue epilogue(resource, params.epilogue);
        ForEachTile(
            params, Platform::CoreIndex() / AscendC::GetSubBlockNum(),
            [&](const GemmCoord& origin, const GemmCoord& shape, const auto& slot, bool reused) {
                AscendC::CrossCoreWaitFlag(FULL_FLAG);
                epilogue(origin.GetCoordMN(), shape.GetCoordMN(), slot, SLOT_LAYOUT);
                if (reused) {
                    AscendC::CrossCoreSetFlag<2, PIPE_MTE2>(FREE_FLAG);
                }
            });
        Platform::Drain();
    }
};

}  // namespace Catlass::Gemm::Kernel
