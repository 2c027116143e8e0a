// The policies that keep an operand in L1 from one call to the next.
#pragma once

#include "catlass/gemm/block/block_pipeline.hpp"

namespace Catlass::detail {

template <class Traits>
class FullLoadABlock : public BlockPipeline<Traits> {
    using Base = BlockPipeline<Traits>;

public:
    using Base::Base;
    ~FullLoadABlock() { Evict(); }

    /// Without `needLoadL1`, A is the strip of the call before. `actualShape.k()` is at most MAX_K.
    void operator()(CATLASS_DETAIL_ABC, const GemmCoord& actualShape, bool needLoadL1,
                    Site site = Site::here()) {
        if (actualShape.k() > Traits::MAX_K) {
            AscendC::detail::reject("FullLoadA",
                                    "A's strip, L1TileShape::M x k, exceeds its "
                                    "half of L1; use a smaller M or another policy",
                                    site);
        }
        const bool loads = needLoadL1 || !resident_;
        if (loads) {
            Evict();
            this->LoadA(gmA, layoutA, actualShape, 0);
            resident_ = true;
        }
        this->bias.Fetch(this->nextBias, actualShape.n());
        const auto loadB = [&](uint32_t tile) {
            return this->LoadB(gmB, layoutB, this->KTileShape(actualShape, tile),
                               this->KOffset(actualShape, tile));
        };
        const uint32_t tiles = this->KTileCount(actualShape);
        for (uint32_t tile = 0, stage = loadB(0); tile < tiles; ++tile) {
            const uint32_t next = tile + 1 < tiles ? loadB(tile + 1) : 0;
            this->Multiply({0, loads && tile == 0, false, this->KOffset(actualShape, tile)},
                           {stage}, this->KTileShape(actualShape, tile),
                           {tile == 0, tile + 1 == tiles});
            stage = next;
        }
        this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
    }

private:
    void Evict() {
        if (resident_) {
            this->ReleaseA(0);
        }
    }

    bool resident_ = false;
};

template <class Traits>
class SingleCoreSplitkBlock : public BlockPipeline<Traits> {
    using Base = BlockPipeline<Traits>;

    static_assert(!Traits::ENABLE_UNIT_FLAG || Traits::BUFFERING.l0C == 1,
                  "ENABLE_UNIT_FLAG needs L0C_STAGES to be 1");

public:
    using Base::Base;
    ~SingleCoreSplitkBlock() {
        if (a_.held) {
            this->ReleaseA(a_.stage);
        }
        if (b_.held) {
            this->ReleaseB(b_.stage);
        }
    }

    /// Multiplies one K tile. An operand stays for the next call unless that call needs another,
    /// which is then loaded here. With `atomicAdd` the product is added to C.
    void operator()(CATLASS_DETAIL_ABC, const typename Base::GlobalA& gmNextA,
                    const typename Base::GlobalB& gmNextB, const GemmCoord& actualShape,
                    const GemmCoord& nextShape, bool needLoadNextA, bool needLoadNextB,
                    bool atomicAdd, Site site = Site::here()) {
        if (Max(actualShape.k(), nextShape.k()) > Traits::L1TileShape::K) {
            AscendC::detail::reject("SingleCoreSplitk", "a call takes at most L1TileShape::K of K",
                                    site);
        }
        if (!a_.held) {
            a_ = {this->LoadA(gmA, layoutA, actualShape, 0), true, true};
            b_ = {this->LoadB(gmB, layoutB, actualShape, 0), true, true};
        }
        const BufferUse a{a_.stage, a_.fresh, needLoadNextA};
        const BufferUse b{b_.stage, b_.fresh, needLoadNextB};
        a_.fresh = b_.fresh = false;
        // A single buffer can be refilled only after the multiplication.
        const auto loadNext = [&](bool multiplied) {
            if (needLoadNextA && multiplied == (Traits::BUFFERING.l1A == 1)) {
                a_ = {this->LoadA(gmNextA, layoutA, nextShape, 0), true, true};
            }
            if (needLoadNextB && multiplied == (Traits::BUFFERING.l1B == 1)) {
                b_ = {this->LoadB(gmNextB, layoutB, nextShape, 0), true, true};
            }
        };
        if (!atomicAdd) {
            this->bias.Fetch(this->nextBias, actualShape.n());
        }
        loadNext(false);
        this->Multiply(a, b, actualShape, {true, true});
        loadNext(true);
        if (atomicAdd) {
            AscendC::SetAtomicAdd<typename Traits::ElementC>();
        }
        this->Store(this->copyL0CToGm, gmC, layoutC, actualShape);
        AscendC::SetAtomicNone();
    }

private:
    struct Resident {
        uint32_t stage = 0;
        bool held = false;
        bool fresh = false;  ///< Its load has not been waited for.
    };

    Resident a_;
    Resident b_;
};

}  // namespace Catlass::detail
