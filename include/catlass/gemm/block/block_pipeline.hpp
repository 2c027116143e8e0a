// The pipeline that all policies share: the buffers, their flags, and the steps that use them.
//
//   GM --LoadA, LoadB (MTE2)--> L1 --Multiply (MTE1, M)--> L0C --Store (FIX)--> GM
//
// A policy decides only in which order those steps are issued. Each buffer has two flags: one says
// that it is full, the other that it may be filled again. The second kind starts raised, and the
// destructor takes it back.
#pragma once

#include "catlass/gemm/block/bias_stage.hpp"
#include "catlass/gemm/block/sparse_stage.hpp"

/// The six parameters that every policy's call starts with, in a class whose pipeline is `Base`.
#define CATLASS_DETAIL_ABC                                                        \
    const typename Base::GlobalA &gmA, const typename Base::LayoutA &layoutA,     \
        const typename Base::GlobalB &gmB, const typename Base::LayoutB &layoutB, \
        const typename Base::GlobalC &gmC, const typename Base::LayoutC &layoutC

namespace Catlass::detail {

/// How one step uses a buffer of L1.
struct BufferUse {
    uint32_t stage = 0;
    bool first = true;     ///< since it was loaded: wait for the load
    bool last = true;      ///< give it back
    uint32_t kOffset = 0;  ///< where in it the step starts
};

/// Where a step stands in its block's sum over K.
struct SumPosition {
    bool first;
    bool last;
};

template <class Traits>
class BlockPipeline : public Traits {
    using Event = AscendC::HardEvent;
    using Traits::BUFFERING;
    using Bias = BiasStage<Traits>;

public:
    using typename Traits::ArchTag;
    using typename Traits::ElementA;
    using typename Traits::ElementAccumulator;
    using typename Traits::ElementB;
    using typename Traits::L0TileShape;
    using typename Traits::L1TileShape;
    using typename Traits::LayoutA;
    using typename Traits::LayoutB;
    using typename Traits::LayoutC;

    /// Takes L1 from `l1BufAddrStart` on, and all of L0.
    BlockPipeline(Arch::Resource<ArchTag>& resource, uint32_t l1BufAddrStart = 0)
        : sparse(resource, l1BufAddrStart + L1_INDEX_OFFSET),
          bias(resource, l1BufAddrStart + L1_BIAS_OFFSET) {
        for (uint32_t i = 0; i < BUFFERING.l1A; ++i) {
            l1ATensorList[i] = resource.l1Buf.template GetBufferByByte<ElementA>(
                l1BufAddrStart + Traits::L1A_SIZE * i);
            AscendC::SetFlag<Event::MTE1_MTE2>(L1AEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l1B; ++i) {
            l1BTensorList[i] = resource.l1Buf.template GetBufferByByte<ElementB>(
                l1BufAddrStart + L1B_OFFSET + Traits::L1B_SIZE * i);
            AscendC::SetFlag<Event::MTE1_MTE2>(L1BEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0A; ++i) {
            l0ATensorList[i] = resource.l0ABuf.template GetBufferByByte<ElementA>(
                Traits::L0A_PINGPONG_BUF_SIZE * i);
            AscendC::SetFlag<Event::M_MTE1>(L0AEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0B; ++i) {
            l0BTensorList[i] = resource.l0BBuf.template GetBufferByByte<ElementB>(
                Traits::L0B_PINGPONG_BUF_SIZE * i);
            AscendC::SetFlag<Event::M_MTE1>(L0BEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0C; ++i) {
            l0CTensorList[i] = resource.l0CBuf.template GetBufferByByte<ElementAccumulator>(
                Traits::L0C_TILE_SIZE * i);
            AscendC::SetFlag<Event::FIX_M>(i);
        }
    }

    BlockPipeline(const BlockPipeline&) = delete;
    BlockPipeline& operator=(const BlockPipeline&) = delete;

    ~BlockPipeline() {
        for (uint32_t i = 0; i < BUFFERING.l1A; ++i) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(L1AEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l1B; ++i) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(L1BEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0A; ++i) {
            AscendC::WaitFlag<Event::M_MTE1>(L0AEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0B; ++i) {
            AscendC::WaitFlag<Event::M_MTE1>(L0BEvent(i));
        }
        for (uint32_t i = 0; i < BUFFERING.l0C; ++i) {
            AscendC::WaitFlag<Event::FIX_M>(i);
        }
    }

    /// With a BiasType: the row vector that the following calls add. A null tensor adds nothing.
    void SetBias(const typename Bias::Tensor& gmBias) { nextBias = gmBias; }

protected:
    using GlobalA = AscendC::GlobalTensor<ElementA>;
    using GlobalB = AscendC::GlobalTensor<ElementB>;
    using GlobalC = AscendC::GlobalTensor<typename Traits::ElementC>;

    /// An empty K still takes one tile, of zeros, so that C is written.
    static uint32_t KTileCount(const GemmCoord& block) {
        return Max(CeilDiv<L1TileShape::K>(block.k()), 1U);
    }

    /// Where the block's `index`th K tile starts.
    static uint32_t KOffset(const GemmCoord& block, uint32_t index) {
        if constexpr (Traits::ENABLE_SHUFFLE_K) {
            index = (index + AscendC::GetBlockIdx()) % KTileCount(block);
        }
        return index * L1TileShape::K;
    }

    static GemmCoord KTileShape(const GemmCoord& block, uint32_t index) {
        return {block.m(), block.n(), Min(L1TileShape::K, block.k() - KOffset(block, index))};
    }

    /// Fills the next buffer of A with `tile.m()` x `tile.k()` from `kOffset` on. Returns its
    /// stage.
    uint32_t LoadA(const GlobalA& gmA, const LayoutA& layoutA, const GemmCoord& tile,
                   uint32_t kOffset) {
        const uint32_t stage = Advance(l1AListId, BUFFERING.l1A);
        AscendC::WaitFlag<Event::MTE1_MTE2>(L1AEvent(stage));
        if (tile.k() == 0) {
            Zero(l1ATensorList[stage], Traits::L1A_SIZE);
        } else {
            copyGmToL1A(l1ATensorList[stage], gmA[layoutA.GetOffset({0, kOffset})],
                        Traits::L1A_LAYOUT, layoutA.GetTileLayout(tile.GetCoordMK()));
        }
        AscendC::SetFlag<Event::MTE2_MTE1>(L1AEvent(stage));
        return stage;
    }

    uint32_t LoadB(const GlobalB& gmB, const LayoutB& layoutB, const GemmCoord& tile,
                   uint32_t kOffset) {
        const uint32_t stage = Advance(l1BListId, BUFFERING.l1B);
        const uint32_t rows = BUFFERING.sparseB ? SparseIndex::Kept(tile.k()) : tile.k();
        AscendC::WaitFlag<Event::MTE1_MTE2>(L1BEvent(stage));
        if (tile.k() == 0) {
            Zero(l1BTensorList[stage], Traits::L1B_SIZE);
            Zero(sparse.Buffer(stage), Traits::L1_INDEX_SIZE);
        } else {
            copyGmToL1B(l1BTensorList[stage],
                        gmB[layoutB.GetOffset({kOffset / Traits::B_THINNING, 0})],
                        Traits::L1B_LAYOUT, layoutB.GetTileLayout(MakeCoord(rows, tile.n())));
        }
        if constexpr (BUFFERING.sparseB) {
            sparse.Fetch(stage, kOffset, tile.k(), tile.n());
        }
        AscendC::SetFlag<Event::MTE2_MTE1>(L1BEvent(stage));
        return stage;
    }

    /// Loads both operands' `index`th K tile. `MultiplyOldest` uses such pairs in the same order.
    void Fetch(const GlobalA& gmA, const LayoutA& layoutA, const GlobalB& gmB,
               const LayoutB& layoutB, const GemmCoord& block, uint32_t index) {
        LoadA(gmA, layoutA, KTileShape(block, index), KOffset(block, index));
        LoadB(gmB, layoutB, KTileShape(block, index), KOffset(block, index));
    }

    void MultiplyOldest(const GemmCoord& tile, SumPosition position) {
        const uint32_t stage = Advance(l1ListId, Traits::STAGES);
        Multiply({stage}, {stage}, tile, position);
    }

    /// Adds the product of two buffers of L1 to the sums in L0C, one L0 tile at a time.
    void Multiply(BufferUse a, BufferUse b, const GemmCoord& tile, SumPosition position) {
        const GemmCoord whole{RoundUp<Traits::L1AAlignHelper::M_ALIGNED>(tile.m()),
                              RoundUp<Traits::L1BAlignHelper::N_ALIGNED>(tile.n()),
                              Max(tile.k(), 1U)};
        for (uint32_t k = 0; k < whole.k(); k += L0TileShape::K) {
            const GemmCoord part{whole.m(), whole.n(), Min(L0TileShape::K, whole.k() - k)};
            const bool first = k == 0;
            const bool last = k + part.k() == whole.k();
            const uint32_t l0A =
                LoadL0A({a.stage, a.first && first, a.last && last, a.kOffset + k}, part);
            const uint32_t l0B =
                LoadL0B({b.stage, b.first && first, b.last && last, b.kOffset + k}, part);
            MultiplyL0(l0A, l0B, part, {position.first && first, position.last && last});
        }
    }

    /// Gives back a buffer whose steps were all issued with `last` false.
    void ReleaseA(uint32_t stage) { AscendC::SetFlag<Event::MTE1_MTE2>(L1AEvent(stage)); }
    void ReleaseB(uint32_t stage) { AscendC::SetFlag<Event::MTE1_MTE2>(L1BEvent(stage)); }

    /// Stores the finished sums with `copy`, a CopyL0CToGm.
    template <class Copy, class Global, class Layout>
    void Store(Copy& copy, const Global& gmC, const Layout& layoutC, const GemmCoord& block) {
        const uint32_t stage = Advance(l0CListId, BUFFERING.l0C);
        const Layout layoutBlock = layoutC.GetTileLayout(block.GetCoordMN());
        const auto layoutInL0C = Traits::LayoutCInL0::MakeLayoutInL0C(
            MakeCoord(RoundUp<Traits::L1AAlignHelper::M_ALIGNED>(block.m()), block.n()));
        if constexpr (Traits::ENABLE_UNIT_FLAG) {
            copy(gmC, l0CTensorList[stage], layoutBlock, layoutInL0C, UNIT_FLAG_FLIP);
        } else {
            AscendC::SetFlag<Event::M_FIX>(stage);
            AscendC::WaitFlag<Event::M_FIX>(stage);
            copy(gmC, l0CTensorList[stage], layoutBlock, layoutInL0C);
            AscendC::SetFlag<Event::FIX_M>(stage);
        }
    }

    AscendC::LocalTensor<ElementA> l1ATensorList[BUFFERING.l1A];
    AscendC::LocalTensor<ElementB> l1BTensorList[BUFFERING.l1B];
    AscendC::LocalTensor<ElementA> l0ATensorList[BUFFERING.l0A];
    AscendC::LocalTensor<ElementB> l0BTensorList[BUFFERING.l0B];
    AscendC::LocalTensor<ElementAccumulator> l0CTensorList[BUFFERING.l0C];

    // The next stage of each memory to be filled, and the next pair in L1 to be used.
    uint32_t l1AListId = 0;
    uint32_t l1BListId = 0;
    uint32_t l0AListId = 0;
    uint32_t l0BListId = 0;
    uint32_t l0CListId = 0;
    uint32_t l1ListId = 0;

    typename Traits::CopyGmToL1A copyGmToL1A;
    typename Traits::CopyGmToL1B copyGmToL1B;
    typename Traits::CopyL1ToL0A copyL1ToL0A;
    typename Traits::CopyL1ToL0B copyL1ToL0B;
    typename Traits::CopyL0CToGm copyL0CToGm;
    typename Traits::TileMmad tileMmad;
    SparseStage<Traits> sparse;
    Bias bias;
    typename Bias::Tensor nextBias;

private:
    static constexpr uint32_t L1B_OFFSET = Traits::L1A_SIZE * BUFFERING.l1A;
    static constexpr uint32_t L1_INDEX_OFFSET = L1B_OFFSET + Traits::L1B_SIZE * BUFFERING.l1B;
    static constexpr uint32_t L1_BIAS_OFFSET =
        L1_INDEX_OFFSET + Traits::L1_INDEX_SIZE * BUFFERING.l1B;
    static constexpr uint8_t UNIT_FLAG_KEEP = 0b10;
    static constexpr uint8_t UNIT_FLAG_FLIP = 0b11;

    static int32_t L1AEvent(uint32_t stage) { return stage; }
    static int32_t L1BEvent(uint32_t stage) { return BUFFERING.l1A + stage; }
    static int32_t L0AEvent(uint32_t stage) { return stage; }
    static int32_t L0BEvent(uint32_t stage) { return BUFFERING.l0A + stage; }

    /// Returns the stage, and moves on to the next.
    static uint32_t Advance(uint32_t& stage, uint32_t stages) {
        const uint32_t current = stage;
        stage = current + 1 < stages ? current + 1 : 0;
        return current;
    }

    template <class Element>
    static void Zero(const AscendC::LocalTensor<Element>& buffer, uint32_t bytes) {
        AscendC::InitConstValue(
            buffer.template ReinterpretCast<uint16_t>(),
            AscendC::InitConstValueParams<uint16_t>(1, bytes / BYTE_PER_BLK, 0, 0));
    }

    uint32_t LoadL0A(BufferUse from, const GemmCoord& part) {
        const uint32_t stage = Advance(l0AListId, BUFFERING.l0A);
        AscendC::WaitFlag<Event::M_MTE1>(L0AEvent(stage));
        if (from.first) {
            AscendC::WaitFlag<Event::MTE2_MTE1>(L1AEvent(from.stage));
        }
        copyL1ToL0A(l0ATensorList[stage],
                    l1ATensorList[from.stage][Traits::L1A_LAYOUT.GetOffset({0, from.kOffset})],
                    Traits::LayoutAInL0::template MakeLayout<ElementA>(part.m(), part.k()),
                    Traits::L1A_LAYOUT);
        if (from.last) {
            ReleaseA(from.stage);
        }
        return stage;
    }

    uint32_t LoadL0B(BufferUse from, const GemmCoord& part) {
        const uint32_t stage = Advance(l0BListId, BUFFERING.l0B);
        AscendC::WaitFlag<Event::M_MTE1>(L0BEvent(stage));
        if (from.first) {
            AscendC::WaitFlag<Event::MTE2_MTE1>(L1BEvent(from.stage));
        }
        if constexpr (BUFFERING.sparseB) {
            sparse.LoadL0(l0BTensorList[stage], l1BTensorList[from.stage], from.stage, from.kOffset,
                          part.k(), part.n());
        } else {
            copyL1ToL0B(l0BTensorList[stage],
                        l1BTensorList[from.stage][Traits::L1B_LAYOUT.GetOffset({from.kOffset, 0})],
                        Traits::LayoutBInL0::template MakeLayout<ElementB>(part.k(), part.n()),
                        Traits::L1B_LAYOUT);
        }
        if (from.last) {
            ReleaseB(from.stage);
        }
        return stage;
    }

    void MultiplyL0(uint32_t l0A, uint32_t l0B, const GemmCoord& part, SumPosition position) {
        const AscendC::LocalTensor<ElementAccumulator>* table = nullptr;
        if constexpr (Traits::L1_BIAS_SIZE > 0) {
            table = bias.Pending() ? &bias.LoadTable() : nullptr;
        }
        AscendC::SetFlag<Event::MTE1_M>(EVENT_ID0);
        AscendC::WaitFlag<Event::MTE1_M>(EVENT_ID0);
        if (position.first && !Traits::ENABLE_UNIT_FLAG) {
            AscendC::WaitFlag<Event::FIX_M>(l0CListId);
        }
        const auto& c = l0CTensorList[l0CListId];
        const auto& a = l0ATensorList[l0A];
        const auto& b = l0BTensorList[l0B];
        const uint8_t unitFlag = !Traits::ENABLE_UNIT_FLAG ? 0
                                 : position.last           ? UNIT_FLAG_FLIP
                                                           : UNIT_FLAG_KEEP;
        if constexpr (BUFFERING.sparseB) {
            sparse.Multiply(c, a, b, part, position.first, table != nullptr);
        } else if (table == nullptr) {
            tileMmad(c, a, b, part.m(), part.n(), part.k(), position.first, unitFlag);
        } else if constexpr (Traits::L1_BIAS_SIZE > 0) {
            tileMmad(c, a, b, *table, part.m(), part.n(), part.k(), position.first, unitFlag);
        }
        if constexpr (Traits::L1_BIAS_SIZE > 0) {
            if (table != nullptr) {
                bias.Consumed();
            }
        }
        AscendC::SetFlag<Event::M_MTE1>(L0AEvent(l0A));
        AscendC::SetFlag<Event::M_MTE1>(L0BEvent(l0B));
    }
};

}  // namespace Catlass::detail
