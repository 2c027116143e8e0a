// The policies whose multiplication trails their loading, across calls.
#pragma once

#include "catlass/detail/callback.hpp"
#include "catlass/gemm/block/block_pipeline.hpp"

namespace Catlass::detail {

template <class Traits>
class AsyncBlock : public BlockPipeline<Traits> {
    using Base = BlockPipeline<Traits>;
    using Policy = typename Traits::DispatchPolicy;

public:
    static constexpr uint32_t PRELOAD_STAGES = Policy::PRELOAD_STAGES;
    static constexpr uint32_t L1_STAGES = Policy::L1_STAGES;
    static constexpr uint32_t L0A_STAGES = Policy::L0A_STAGES;
    static constexpr uint32_t L0B_STAGES = Policy::L0B_STAGES;
    static constexpr uint32_t L0C_STAGES = Policy::L0C_STAGES;

    static_assert(PRELOAD_STAGES < L1_STAGES, "L1_STAGES must exceed PRELOAD_STAGES");

    using Base::Base;

    /// Returns with the block's last PRELOAD_STAGES K tiles, and its store, still to be issued.
    /// `after` is called once that store is.
    void operator()(CATLASS_DETAIL_ABC, const GemmCoord& actualShape, Callback after = {}) {
        (*this)(gmA, layoutA, gmB, layoutB, gmC, layoutC, actualShape, Callback{}, after);
    }

    /// `before` is called just before the store is issued.
    void operator()(CATLASS_DETAIL_ABC, const GemmCoord& actualShape, Callback before,
                    Callback after) {
        const uint32_t tiles = this->KTileCount(actualShape);
        for (uint32_t tile = 0; tile < tiles; ++tile) {
            this->Fetch(gmA, layoutA, gmB, layoutB, actualShape, tile);
            steps_[(oldest_ + count_++) % SLOTS] = {this->KTileShape(actualShape, tile),
                                                    {tile == 0, tile + 1 == tiles},
                                                    this->nextBias,
                                                    gmC,
                                                    layoutC,
                                                    before,
                                                    after};
            if (count_ > PRELOAD_STAGES) {
                FinishOldest();
            }
        }
    }

    /// Issues what is left. Call it after the last block.
    void SynchronizeBlock() {
        while (count_ > 0) {
            FinishOldest();
        }
    }

private:
    static constexpr uint32_t SLOTS = PRELOAD_STAGES + 1;

    /// A K tile that has been fetched.
    struct Step {
        GemmCoord shape;
        SumPosition position;
        typename BiasStage<Traits>::Tensor gmBias;
        typename Base::GlobalC gmC;
        typename Base::LayoutC layoutC;
        Callback before;
        Callback after;
    };

    void FinishOldest() {
        const Step& step = steps_[oldest_];
        oldest_ = (oldest_ + 1) % SLOTS;
        --count_;
        if (step.position.first) {
            this->bias.Fetch(step.gmBias, step.shape.n());
        }
        this->MultiplyOldest(step.shape, step.position);
        if (step.position.last) {
            step.before();
            this->Store(this->copyL0CToGm, step.gmC, step.layoutC, step.shape);
            step.after();
        }
    }

    Step steps_[SLOTS] = {};
    uint32_t oldest_ = 0;
    uint32_t count_ = 0;
};

}  // namespace Catlass::detail
