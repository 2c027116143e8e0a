// The default copies of a BlockMmad. To replace one, derive from TileCopy and name another functor.
#pragma once

#include "catlass/gemm/block/block_mmad_fwd.hpp"
#include "catlass/gemm/tile/copy_gm_to_l1.hpp"
#include "catlass/gemm/tile/copy_l0c_to_gm.hpp"
#include "catlass/gemm/tile/copy_l1_to_l0.hpp"

namespace Catlass::detail {

template <class ArchTag, class Accumulator, class BiasType>
struct BiasCopies {
    using CopyGmToL1Bias =
        Gemm::Tile::CopyGmToL1<ArchTag,
                               Gemm::GemmType<typename BiasType::Element, layout::VectorLayout>>;
    using CopyL1ToBT = Gemm::Tile::CopyL1ToBT<ArchTag, Accumulator, typename BiasType::Element>;
};

template <class ArchTag, class Accumulator>
struct BiasCopies<ArchTag, Accumulator, void> {
    using CopyGmToL1Bias = void;
    using CopyL1ToBT = void;
};

}  // namespace Catlass::detail

namespace Catlass::Gemm::Tile {

template <class ArchTag, class AType, class BType, class CType, class BiasType>
struct TileCopy {
    using ElementA = typename AType::Element;
    using ElementB = typename BType::Element;
    using ElementAccumulator =
        typename helper::ElementAccumulatorSelector<ElementA, ElementB>::ElementAccumulator;

    using CopyGmToL1A = CopyGmToL1<ArchTag, AType>;
    using CopyGmToL1B = CopyGmToL1<ArchTag, BType>;
    using CopyL1ToL0A = Tile::CopyL1ToL0A<
        ArchTag, GemmType<ElementA, typename CopyGmToL1A::LayoutDst, AscendC::TPosition::A1>>;
    using CopyL1ToL0B = Tile::CopyL1ToL0B<
        ArchTag, GemmType<ElementB, typename CopyGmToL1B::LayoutDst, AscendC::TPosition::B1>>;
    using CopyL0CToGm = Tile::CopyL0CToGm<ArchTag, ElementAccumulator, CType>;
    using CopyGmToL1Bias =
        typename detail::BiasCopies<ArchTag, ElementAccumulator, BiasType>::CopyGmToL1Bias;
    using CopyL1ToBT =
        typename detail::BiasCopies<ArchTag, ElementAccumulator, BiasType>::CopyL1ToBT;
};

}  // namespace Catlass::Gemm::Tile
