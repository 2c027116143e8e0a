// The aliases, constants and compile-time checks of every BlockMmad on the Ascend core.
#pragma once

#include "catlass/gemm/block/block_mmad_fwd.hpp"

namespace Catlass::detail {

/// How many buffers each memory holds, and the two ways in which a policy can reshape them.
struct Buffering {
    uint32_t l1A;
    uint32_t l1B;
    uint32_t l0A;
    uint32_t l0B;
    uint32_t l0C = 1;
    bool wholeA = false;   ///< A's buffer is half of L1, and takes all of K.
    bool sparseB = false;  ///< B keeps two of every four values along K.

    static constexpr Buffering Uniform(uint32_t stages) { return {stages, stages, stages, stages}; }
};

template <class BiasType>
struct BiasOf {
    using Element = typename BiasType::Element;
    static constexpr uint32_t BYTES = sizeof(Element);
};
template <>
struct BiasOf<void> {
    using Element = void;
    static constexpr uint32_t BYTES = 0;
};

template <Buffering BUFFERING_, class DispatchPolicy_, class L1TileShape_, class L0TileShape_,
          class AType, class BType, class CType, class BiasType, class TileCopy_, class TileMmad_>
struct BlockTraits {
    using DispatchPolicy = DispatchPolicy_;
    using ArchTag = typename DispatchPolicy::ArchTag;
    using L1TileShape = L1TileShape_;
    using L0TileShape = L0TileShape_;
    using ElementA = typename AType::Element;
    using LayoutA = typename AType::Layout;
    using ElementB = typename BType::Element;
    using LayoutB = typename BType::Layout;
    using ElementC = typename CType::Element;
    using LayoutC = typename CType::Layout;
    using ElementBias = typename BiasOf<BiasType>::Element;
    using LayoutBias = layout::VectorLayout;
    using TileCopy = TileCopy_;
    using TileMmad = TileMmad_;
    using CopyGmToL1A = typename TileCopy::CopyGmToL1A;
    using CopyGmToL1B = typename TileCopy::CopyGmToL1B;
    using CopyL1ToL0A = typename TileCopy::CopyL1ToL0A;
    using CopyL1ToL0B = typename TileCopy::CopyL1ToL0B;
    using CopyL0CToGm = typename TileCopy::CopyL0CToGm;
    using ElementAccumulator =
        typename Gemm::helper::ElementAccumulatorSelector<ElementA, ElementB>::ElementAccumulator;
    using LayoutAInL1 = typename CopyL1ToL0A::LayoutSrc;
    using LayoutBInL1 = typename CopyL1ToL0B::LayoutSrc;
    using LayoutAInL0 = typename CopyL1ToL0A::LayoutDst;
    using LayoutBInL0 = typename CopyL1ToL0B::LayoutDst;
    using LayoutCInL0 = layout::zN;
    using L1AAlignHelper = Gemm::helper::L1AlignHelper<ElementA, LayoutA>;
    using L1BAlignHelper = Gemm::helper::L1AlignHelper<ElementB, LayoutB>;

    static constexpr Buffering BUFFERING = BUFFERING_;
    static constexpr bool ENABLE_UNIT_FLAG = DispatchPolicy::ENABLE_UNIT_FLAG;
    static constexpr bool ENABLE_SHUFFLE_K = DispatchPolicy::ENABLE_SHUFFLE_K;
    static constexpr uint32_t STAGES = BUFFERING.l1B;

    static_assert(Min(Min(BUFFERING.l1A, BUFFERING.l1B),
                      Min(Min(BUFFERING.l0A, BUFFERING.l0B), BUFFERING.l0C)) > 0,
                  "every memory needs at least one stage");
    static_assert(L1TileShape::MNK > 0 && L0TileShape::MNK > 0, "a tile's extents must not be 0");

    /// The most of K that a buffer of A holds.
    static constexpr uint32_t MAX_K =
        BUFFERING.wholeA ? RoundDown<BYTE_PER_C0>(ArchTag::L1_SIZE / 2 / sizeof(ElementA) /
                                                  RoundUp<C0_NUM_PER_FRACTAL>(L1TileShape::M))
                         : L1TileShape::K;
    static constexpr uint32_t B_THINNING = BUFFERING.sparseB ? 2 : 1;
    static constexpr LayoutAInL1 L1A_LAYOUT =
        LayoutAInL1::template MakeLayout<ElementA>(L1TileShape::M, MAX_K);
    static constexpr LayoutBInL1 L1B_LAYOUT =
        LayoutBInL1::template MakeLayout<ElementB>(L1TileShape::K / B_THINNING, L1TileShape::N);

    // In bytes, with the padding of a tile that ends inside a fractal.
    static constexpr uint64_t L1A_BYTES = L1A_LAYOUT.Capacity() * sizeof(ElementA);
    static constexpr uint64_t L1B_BYTES = L1B_LAYOUT.Capacity() * sizeof(ElementB);
    static constexpr uint32_t L1A_SIZE = L1A_BYTES;
    static constexpr uint32_t L1B_SIZE = L1B_BYTES;
    static constexpr uint32_t L1_INDEX_SIZE = BUFFERING.sparseB ? L1B_SIZE / 4 : 0;
    static constexpr uint32_t L1_BIAS_SIZE =
        RoundUp<2 * BYTE_PER_BLK>(L1TileShape::N * BiasOf<BiasType>::BYTES);
    static constexpr uint32_t L0A_SIZE = ArchTag::L0A_SIZE;
    static constexpr uint32_t L0B_SIZE = ArchTag::L0B_SIZE;
    static constexpr uint32_t L0C_SIZE = ArchTag::L0C_SIZE;
    static constexpr uint32_t L0A_PINGPONG_BUF_SIZE =
        RoundDown<BYTE_PER_FRACTAL>(L0A_SIZE / Max(BUFFERING.l0A, 1U));
    static constexpr uint32_t L0B_PINGPONG_BUF_SIZE =
        RoundDown<BYTE_PER_FRACTAL>(L0B_SIZE / Max(BUFFERING.l0B, 1U));
    static constexpr uint32_t L0_ROWS = RoundUp<C0_NUM_PER_FRACTAL>(L0TileShape::M);
    static constexpr uint32_t L0_COLUMNS = RoundUp<C0_NUM_PER_FRACTAL>(L0TileShape::N);
    static constexpr uint32_t L0A_TILE_SIZE = L0_ROWS * L0TileShape::K * sizeof(ElementA);
    static constexpr uint32_t L0B_TILE_SIZE =
        L0TileShape::K / B_THINNING * L0_COLUMNS * sizeof(ElementB);
    static constexpr uint32_t L0C_TILE_SIZE = L0_ROWS * L0_COLUMNS * sizeof(ElementAccumulator);

    static_assert(std::is_same_v<LayoutC, layout::RowMajor>, "LayoutC only support RowMajor yet!");
    static_assert(IS_ONE_OF<ElementA, half, bfloat16_t, float, int8_t>,
                  "A and B must be half, bfloat16_t, float or int8_t");
    static_assert(L1A_BYTES * BUFFERING.l1A + (L1B_BYTES + L1_INDEX_SIZE) * BUFFERING.l1B +
                          L1_BIAS_SIZE <=
                      ArchTag::L1_SIZE,
                  "L1TileShape exceeding the L1 space!");
    static_assert(L0A_TILE_SIZE <= L0A_PINGPONG_BUF_SIZE, "L0TileShape exceeding the L0A space!");
    static_assert(L0B_TILE_SIZE <= L0B_PINGPONG_BUF_SIZE, "L0TileShape exceeding the L0B space!");
    static_assert(L0C_TILE_SIZE * BUFFERING.l0C <= L0C_SIZE,
                  "L0TileShape exceeding the L0C space!");
    static_assert(L1TileShape::M == L0TileShape::M && L1TileShape::N == L0TileShape::N,
                  "L1TileShape and L0TileShape must agree in M and N");
    static_assert(L0TileShape::K <= L1TileShape::K,
                  "L0TileShape::K must not exceed L1TileShape::K");
    static_assert((L1TileShape::M | L1TileShape::N | L1TileShape::K | L0TileShape::K) %
                          C0<ElementA> ==
                      0,
                  "every extent of L1TileShape and L0TileShape must span a multiple of 32 bytes");
    static_assert(ALONG_ROWS<LayoutA> || L0TileShape::K % C0_NUM_PER_FRACTAL == 0,
                  "with a column-major A, L0TileShape::K must be a multiple of 16");
    static_assert(
        !ENABLE_UNIT_FLAG || !std::is_same_v<ElementA, int8_t>,
        "ENABLE_UNIT_FLAG must be false for int8_t: its tiles are rounded up to 32, which can "
        "leave a fractal of L0C undrained");
    static_assert(Max(BUFFERING.l1A + BUFFERING.l1B, BUFFERING.l0A + BUFFERING.l0B) +
                              (L1_BIAS_SIZE > 0 ? 1 : 0) <=
                          8 &&
                      BUFFERING.l0C <= 8,
                  "too many stages: A, B and the bias share the 8 event ids of a memory");
};

}  // namespace Catlass::detail
