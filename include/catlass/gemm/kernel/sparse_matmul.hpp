// int8 with a 4:2 sparse B, for the policy SparseMatmulMultiBlockOnKAxis.
#pragma once

#include "catlass/gemm/block/sparse_stage.hpp"
#include "catlass/gemm/kernel/block_runner.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
class SparseMatmul : public detail::KernelBase<BlockMmad, BlockEpilogue, BlockScheduler> {
    using One = detail::ProductParams<BlockMmad>;
    using Platform = Arch::Platform<typename BlockMmad::ArchTag>;
    using Tile = typename BlockMmad::L1TileShape;

public:
    struct Arguments {
        GemmCoord problemShape;  ///< with the k of A
        GM_ADDR ptrA;
        GM_ADDR ptrB;  ///< the kept values: 2 * ceil(k / 4) x n, column-major
        GM_ADDR ptrC;
        GM_ADDR ptrIndex;  ///< ceil(k / 64) x ceil(n / 16) fractals of 128 bytes
        GM_ADDR ptrBias = nullptr;
    };

    struct Params : One {
        GM_ADDR ptrIndex = nullptr;
    };

    static Params ToUnderlyingArguments(const Arguments& args, uint8_t* /*workspace*/) {
        const GemmCoord& shape = args.problemShape;
        Params params{One::Dense(shape, args.ptrA, args.ptrB, args.ptrC, args.ptrBias),
                      args.ptrIndex};
        params.layoutB = layout::ColumnMajor(detail::SparseIndex::Kept(shape.k()), shape.n());
        return params;
    }

    template <int32_t CORE_TYPE = g_coreType>
    void operator()(const Params& params) {
        if constexpr (CORE_TYPE == AscendC::AIC) {
            const BlockScheduler scheduler(params.problemShape, Tile::ToCoordMN());
            const auto indices = detail::GlobalView<uint8_t>(params.ptrIndex);
            Arch::Resource<typename BlockMmad::ArchTag> resource;
            BlockMmad block(resource);
            for (uint32_t task = Platform::CoreIndex(); task < scheduler.GetCoreLoops();
                 task += Platform::CoreCount()) {
                const GemmCoord coord = scheduler.GetBlockCoord(task);
                const auto part = params.Whole().Part(coord * Tile::ToCoord(),
                                                      scheduler.GetActualBlockShape(coord));
                if constexpr (detail::TakesBias<BlockMmad>) {
                    block.SetBias(part.bias);
                }
                block(part.a, part.layoutA, part.b, part.layoutB, part.c, part.layoutC,
                      indices[detail::SparseIndex::Offset(0, coord.n() * Tile::N,
                                                          params.problemShape.n())],
                      part.shape);
            }
            Platform::Drain();
        }
    }
};

}  // namespace Catlass::Gemm::Kernel
