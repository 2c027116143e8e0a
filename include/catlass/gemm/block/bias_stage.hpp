// A block's bias, on its way from GM through L1 to the bias table.
#pragma once

#include "catlass/gemm/block/block_traits.hpp"

namespace Catlass::detail {

template <class Traits, class Element = typename Traits::ElementBias>
class BiasStage {
    using Accumulator = typename Traits::ElementAccumulator;
    using Event = AscendC::HardEvent;

    static_assert(std::is_same_v<Element, Accumulator> ||
                      (std::is_same_v<Element, half> && std::is_same_v<Accumulator, float>),
                  "the bias must be half or float, or int32_t for int8_t");
    static_assert(Traits::L1TileShape::N * sizeof(Accumulator) <= Traits::ArchTag::BIAS_SIZE,
                  "L1TileShape exceeding the bias table (BT) space!");

public:
    using Tensor = AscendC::GlobalTensor<Element>;

    BiasStage(Arch::Resource<typename Traits::ArchTag>& resource, uint32_t l1Offset)
        : inL1_(resource.l1Buf.template GetBufferByByte<Element>(l1Offset)),
          table_(resource.btBuf.template GetBufferByByte<Accumulator>(0)) {
        AscendC::SetFlag<Event::MTE1_MTE2>(L1_EVENT);
        AscendC::SetFlag<Event::M_MTE1>(TABLE_EVENT);
    }
    BiasStage(const BiasStage&) = delete;
    BiasStage& operator=(const BiasStage&) = delete;
    ~BiasStage() {
        AscendC::WaitFlag<Event::MTE1_MTE2>(L1_EVENT);
        AscendC::WaitFlag<Event::M_MTE1>(TABLE_EVENT);
    }

    /// Brings `n` elements into L1. A null tensor means that the block has no bias.
    void Fetch(const Tensor& gmBias, uint32_t n) {
        pending_ = gmBias.GetPhyAddr() != nullptr;
        layout_ = layout::VectorLayout(n);
        if (pending_) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(L1_EVENT);
            copyGmToL1_(inL1_, gmBias, layout_, layout_);
            AscendC::SetFlag<Event::MTE2_MTE1>(L1_EVENT);
        }
    }

    /// Whether a bias has been fetched and not yet consumed.
    bool Pending() const { return pending_; }

    /// The flag that tells M of the operands covers this copy too.
    const AscendC::LocalTensor<Accumulator>& LoadTable() {
        AscendC::WaitFlag<Event::M_MTE1>(TABLE_EVENT);
        AscendC::WaitFlag<Event::MTE2_MTE1>(L1_EVENT);
        copyL1ToTable_(table_, inL1_, layout_, layout_);
        AscendC::SetFlag<Event::MTE1_MTE2>(L1_EVENT);
        return table_;
    }

    /// After the Mmad that read the table.
    void Consumed() {
        AscendC::SetFlag<Event::M_MTE1>(TABLE_EVENT);
        pending_ = false;
    }

private:
    static constexpr int32_t L1_EVENT = Traits::BUFFERING.l1A + Traits::BUFFERING.l1B;
    static constexpr int32_t TABLE_EVENT = Traits::BUFFERING.l0A + Traits::BUFFERING.l0B;

    AscendC::LocalTensor<Element> inL1_;
    AscendC::LocalTensor<Accumulator> table_;
    layout::VectorLayout layout_;
    bool pending_ = false;
    typename Traits::TileCopy::CopyGmToL1Bias copyGmToL1_;
    typename Traits::TileCopy::CopyL1ToBT copyL1ToTable_;
};

template <class Traits>
class BiasStage<Traits, void> {
public:
    struct Tensor {};

    BiasStage(Arch::Resource<typename Traits::ArchTag>& /*resource*/, uint32_t /*l1Offset*/) {}
    void Fetch(const Tensor& /*gmBias*/, uint32_t /*n*/) {}
};

}  // namespace Catlass::detail
