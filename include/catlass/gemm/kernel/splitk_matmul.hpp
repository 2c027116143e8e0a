// Split-K: for a C with fewer tiles than there are cores. Slices of K write whole m x n planes to
// the workspace, and the vector cores sum the planes into C.
#pragma once

#include "catlass/gemm/kernel/block_runner.hpp"
#include "catlass/gemm/kernel/reduce_add.hpp"

namespace Catlass::Gemm::Kernel {

/// The BlockMmad's C is the workspace, so its element is the accumulator's. ReduceAdd is
/// constructed from the core's Resource, and called on every vector core as (out, planes, elements,
/// planes).
template <class BlockMmad, class BlockEpilogue, class BlockScheduler, class ReduceAdd_>
class SplitkMatmul : public Catlass::detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = Catlass::detail::ProductParams<BlockMmad>;
    using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
    using Tile = typename BlockMmad::L1TileShape;
    using Partial = typename BlockMmad::ElementC;

    static_assert(std::is_same_v<Partial, typename BlockMmad::ElementAccumulator>,
                  "split-K stores partial sums: give the BlockMmad a CType of float, or int32_t "
                  "for int8_t, and give ReduceAdd the type of the result");

public:
    using ReduceAdd = ReduceAdd_;

    struct Arguments {
        GemmCoord problemShape;
        uint32_t aicCoreNum;
        size_t workspaceElementSize;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrC;
        GM_ADDR ptrBias = nullptr;
    };

    /// C has no gaps between its rows.
    struct Params : One {
        GM_ADDR ptrWorkspace = nullptr;
        uint32_t splitkFactor = 1;

        Params() = default;
        Params(const GemmCoord& shape, GM_ADDR a, const typename One::LayoutA& ofA, GM_ADDR b,
               const typename One::LayoutB& ofB, GM_ADDR c, const typename One::LayoutC& ofC,
               GM_ADDR workspace, uint32_t factor, GM_ADDR bias = nullptr)
            : One(shape, a, ofA, b, ofB, c, ofC, bias),
              ptrWorkspace(workspace),
              splitkFactor(factor) {}
    };

    /// Enough slices to fill the cores, but not so many that summing them costs more than it saves.
    static uint32_t GetSplitkFactor(uint32_t m, uint32_t n, uint32_t k, uint32_t cores) {
        const uint32_t most = k <= 1024 ? 2 : k <= 2048 ? 4 : k <= 4096 ? 8 : 16;
        const uint32_t least = k > 32768 ? 4 : k > 8192 ? 2 : 1;
        const uint32_t tiles = Max(CeilDiv<Tile::M>(m) * CeilDiv<Tile::N>(n), 1U);
        return Max(Min(Max(Min(cores / tiles, most), least), CeilDiv<Tile::K>(k)), 1U);
    }

    static size_t GetWorkspaceSize(const Arguments& args) {
        return Max(args.workspaceElementSize, sizeof(Partial)) * args.problemShape.m() *
               args.problemShape.n() * Factor(args);
    }

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* workspace) {
        const One one = One::Dense(args.problemShape, args.ptrA, args.ptrB, args.ptrC);
        return {args.problemShape, args.ptrA,   one.layoutA, args.ptrB,    one.layoutB,
                args.ptrC,         one.layoutC, workspace,   Factor(args), args.ptrBias};
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        const uint64_t plane = uint64_t{params.problemShape.m()} * params.problemShape.n();
        const auto planes = Catlass::detail::GlobalView<Partial>(params.ptrWorkspace);
        if constexpr (CORE_TYPE == AscendC::AIC) {
            Multiply(params, planes, plane);
            Platform::PublishProducts();
        } else {
            Platform::AwaitProducts();
            Arch::Resource<typename BlockMmad::ArchTag> resource;
            ReduceAdd reduceAdd(resource);
            reduceAdd(Catlass::detail::GlobalView<typename ReduceAdd::ElementOut>(params.ptrC),
                      planes, plane, params.splitkFactor);
        }
        Platform::Drain();
    }

private:
    static uint32_t Factor(const Arguments& args) {
        const GemmCoord& shape = args.problemShape;
        return GetSplitkFactor(shape.m(), shape.n(), shape.k(), args.aicCoreNum);
    }

    static void Multiply(const Params& params, const AscendC::GlobalTensor<Partial>& planes,
                         uint64_t plane) {
        const uint32_t cores = Platform::CoreCount();
        const MatrixCoord tileMN = Catlass::detail::TileOf<BlockMmad>(
            params.problemShape, CeilDiv(cores, params.splitkFactor));
        const GemmCoord tile{tileMN.row(), tileMN.column(), Tile::K};
        BlockScheduler scheduler(params.problemShape, tile, params.splitkFactor);
        Catlass::detail::BlockRunner<BlockMmad> runner;
        auto whole = params.Whole();
        for (uint32_t task = Platform::CoreIndex(); task < scheduler.GetCoreLoops();
             task += cores) {
            const GemmCoord coord = scheduler.GetBlockCoord(task);
            const uint32_t slice = scheduler.GetSplitkSliceIdx(task);
            whole.c = planes[slice * plane];
            runner.Submit(whole.Part(coord * tile, scheduler.GetActualBlockShape(coord, slice)));
        }
        runner.Finish();
    }
};

}  // namespace Catlass::Gemm::Kernel
