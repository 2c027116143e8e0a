// The policies that finish their block within the call: ping-pong, and those that add to it.
// In every call the tensors point at the block's origin, and the layouts are the whole matrices'.
#pragma once

#include "catlass/gemm/block/block_pipeline.hpp"
#include "catlass/gemm/tile/copy_l0c_to_gm.hpp"

namespace Catlass::detail {

template <class Traits>
class PingpongSchedule : public BlockPipeline<Traits> {
public:
    using Pipeline = BlockPipeline<Traits>;
    using Pipeline::Pipeline;
    using typename Pipeline::LayoutA;
    using typename Pipeline::LayoutB;
    using typename Pipeline::LayoutC;

protected:
    using typename Pipeline::GlobalA;
    using typename Pipeline::GlobalB;
    using typename Pipeline::GlobalC;

    /// The operands of a block.
    struct Source {
        const GlobalA& a;
        const GlobalB& b;
        const GemmCoord& shape;
    };

    /// Sums a block in L0C, loading as far ahead as L1 has room for. With `started` its first K
    /// tile has been fetched; with `next`, that block's first K tile is fetched.
    void Accumulate(const Source& block, const LayoutA& layoutA, const LayoutB& layoutB,
                    bool started = false, const Source* next = nullptr) {
        const uint32_t tiles = this->KTileCount(block.shape);
        this->bias.Fetch(this->nextBias, block.shape.n());
        uint32_t fetched = started ? 1 : 0;
        for (uint32_t tile = 0; tile < tiles; ++tile) {
            for (; fetched < Min(tiles, tile + Traits::STAGES); ++fetched) {
                this->Fetch(block.a, layoutA, block.b, layoutB, block.shape, fetched);
            }
            if (next != nullptr && tile + 1 == tiles) {
                this->Fetch(next->a, layoutA, next->b, layoutB, next->shape, 0);
            }
            this->MultiplyOldest(this->KTileShape(block.shape, tile),
                                 {tile == 0, tile + 1 == tiles});
        }
    }
};

template <class Traits>
class PingpongBlock : public PingpongSchedule<Traits> {
    using Base = PingpongSchedule<Traits>;

public:
    using Base::Base;

    void operator()(CATLASS_DETAIL_ABC, const GemmCoord& actualShape) {
        this->Accumulate({gmA, gmB, actualShape}, layoutA, layoutB);
        this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
    }

    void operator()(CATLASS_DETAIL_ABC, const typename BiasStage<Traits>::Tensor& gmBias,
                    const GemmCoord& actualShape) {
        this->SetBias(gmBias);
        (*this)(gmA, layoutA, gmB, layoutB, gmC, layoutC, actualShape);
    }
};

template <class Traits>
class PreloadBlock : public PingpongSchedule<Traits> {
    using Base = PingpongSchedule<Traits>;

public:
    using Base::Base;

    void operator()(CATLASS_DETAIL_ABC, const typename Base::GlobalA& gmNextA,
                    const typename Base::GlobalB& gmNextB, const GemmCoord& actualShape,
                    const GemmCoord& nextShape, bool isFirstBlock, bool hasNextBlock) {
        const typename Base::Source next{gmNextA, gmNextB, nextShape};
        this->Accumulate({gmA, gmB, actualShape}, layoutA, layoutB, !isFirstBlock,
                         hasNextBlock ? &next : nullptr);
        this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
    }
};

template <class Traits>
class StreamkBlock : public PingpongSchedule<Traits> {
    using Base = PingpongSchedule<Traits>;
    using Partial = typename Traits::ElementAccumulator;

public:
    using Base::Base;

    /// With `isSkBlock` the sums go unrounded to `gmW`, not to C.
    void operator()(CATLASS_DETAIL_ABC, const AscendC::GlobalTensor<Partial>& gmW,
                    const layout::RowMajor& layoutW, const typename Base::GlobalA& gmNextA,
                    const typename Base::GlobalB& gmNextB, const GemmCoord& actualShape,
                    const GemmCoord& nextShape, bool isFirstBlock, bool hasNextBlock,
                    bool isSkBlock) {
        const typename Base::Source next{gmNextA, gmNextB, nextShape};
        this->Accumulate({gmA, gmB, actualShape}, layoutA, layoutB, !isFirstBlock,
                         hasNextBlock ? &next : nullptr);
        if (isSkBlock) {
            this->Store(copyL0CToWorkspace_, gmW, layoutW, actualShape);
        } else {
            this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
        }
    }

private:
    Gemm::Tile::CopyL0CToGm<typename Traits::ArchTag, Partial,
                            Gemm::GemmType<Partial, layout::RowMajor>>
        copyL0CToWorkspace_;
};

template <class Traits>
class SparseBlock : public PingpongSchedule<Traits> {
    using Base = PingpongSchedule<Traits>;

    static_assert(std::is_same_v<typename Traits::ElementA, int8_t> &&
                      std::is_same_v<typename Traits::LayoutB, layout::ColumnMajor>,
                  "the sparse policy takes int8_t, with a column-major B");
    static_assert((Traits::L1TileShape::K | Traits::L0TileShape::K) % SparseIndex::DEPTH == 0,
                  "with the sparse policy, both tiles' K must be a multiple of 64");

public:
    using Base::Base;

    /// `gmB` and `layoutB` are of the kept values; `actualShape.k()` is A's.
    void operator()(CATLASS_DETAIL_ABC, const AscendC::GlobalTensor<uint8_t>& gmIndex,
                    const GemmCoord& actualShape) {
        this->sparse.SetSource(gmIndex, layoutB.shape(1));
        this->Accumulate({gmA, gmB, actualShape}, layoutA, layoutB);
        this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
    }
};

}  // namespace Catlass::detail
