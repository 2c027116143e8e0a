// BlockMmad on the host. The L1 tile bounds the cache block and the L0 tile the register block; a
// processor with a smaller cache or fewer registers uses less of them.
#pragma once

#include "catlass/gemm/block/host_pipeline.hpp"
#include "catlass/gemm/block/host_tiling.hpp"
#include "catlass/gemm/dispatch_policy_host.hpp"

namespace Catlass::Gemm::Block {

template <class DispatchPolicy_, class L1TileShape_, class L0TileShape_, class AType_, class BType_,
          class CType_, class BiasType_, class TileCopy_, class TileMmad_>
struct BlockMmad<DispatchPolicy_, L1TileShape_, L0TileShape_, AType_, BType_, CType_, BiasType_,
                 TileCopy_, TileMmad_,
                 std::enable_if_t<std::is_same_v<typename DispatchPolicy_::ArchTag, Arch::Host>>> {
    using DispatchPolicy = DispatchPolicy_;
    using ArchTag = Arch::Host;
    using L1TileShape = L1TileShape_;
    using L0TileShape = L0TileShape_;
    using ElementA = typename AType_::Element;
    using LayoutA = typename AType_::Layout;
    using ElementB = typename BType_::Element;
    using LayoutB = typename BType_::Layout;
    using ElementC = typename CType_::Element;
    using LayoutC = typename CType_::Layout;
    using ElementBias = typename std::conditional_t<std::is_void_v<BiasType_>, GemmType<void, void>,
                                                    BiasType_>::Element;
    using TileMmad = TileMmad_;
    using CopyGmToL1A = typename TileCopy_::CopyGmToL1A;
    using CopyGmToL1B = typename TileCopy_::CopyGmToL1B;
    using CopyL0CToGm = typename TileCopy_::CopyL0CToGm;
    using ElementAccumulator =
        typename helper::ElementAccumulatorSelector<ElementA, ElementB>::ElementAccumulator;
    using LayoutAInL1 = layout::Packed;
    using LayoutBInL1 = layout::Packed;
    using LayoutCInL0 = layout::RowMajor;

    static constexpr uint32_t STAGES = DispatchPolicy::STAGES;

private:
    using Word = Catlass::detail::micro::Word;
    struct Stock : Tile::TileCopy<ArchTag, AType_, BType_, CType_, BiasType_> {
        using TileMmad = Tile::TileMmad<ArchTag, AType_, BType_, BiasType_>;
    };
    using Pipeline = Catlass::detail::HostPipeline<BlockMmad, Stock>;

    static constexpr bool IS_VECTOR = std::is_same_v<DispatchPolicy, MmadHostVector>;
    static constexpr bool IS_SKINNY = std::is_same_v<DispatchPolicy, MmadHostSkinny<STAGES>>;
    static constexpr bool IS_PINGPONG = !IS_VECTOR && !IS_SKINNY;

    /// Every processor packs at least two int8 into a word.
    static constexpr uint64_t MAX_WORDS = CeilDiv(L1TileShape::K, sizeof(ElementA) == 1 ? 2 : 1);
    static constexpr uint64_t MAX_COLUMNS = RoundUp<ArchTag::L0_COLUMNS>(L1TileShape::N);

public:
    static constexpr uint64_t L1A_SIZE =
        (IS_PINGPONG ? Catlass::detail::HOST_TALL_STRIP : L1TileShape::M) * sizeof(Word) *
        Catlass::detail::micro::packed_row_words(MAX_WORDS);
    static constexpr uint64_t L1B_SIZE =
        IS_VECTOR ? 0 : sizeof(Word) * MAX_WORDS * (IS_SKINNY ? ArchTag::L0_COLUMNS : MAX_COLUMNS);
    static constexpr uint64_t L0C_TILE_SIZE = sizeof(Word) * L1TileShape::M * MAX_COLUMNS;

    static_assert(L1TileShape::COUNT > 0 && L0TileShape::COUNT > 0, "a tile must not be empty");
    static_assert(L1A_SIZE + L1B_SIZE <= ArchTag::L1_SIZE, "L1TileShape exceeding the L1 space!");
    static_assert(L0C_TILE_SIZE <= ArchTag::L0C_SIZE, "L1TileShape exceeding the L0C space!");
    static_assert(
        L0TileShape::M <= ArchTag::L0_ROWS && L0TileShape::N == ArchTag::L0_COLUMNS &&
            L0TileShape::K == L1TileShape::K,
        "on the host L0TileShape is the register block: M is at most 6, N is 64, and K is "
        "that of L1TileShape");
    static_assert(!IS_VECTOR || (L1TileShape::M <= Catlass::detail::micro::kVectorRows &&
                                 std::is_same_v<CopyGmToL1B, typename Stock::CopyGmToL1B>),
                  "MmadHostVector takes at most 4 rows, and has no CopyGmToL1B to replace");
    static_assert(Catlass::detail::IS_HOST_LAYOUT<LayoutA> &&
                      Catlass::detail::IS_HOST_LAYOUT<LayoutB> &&
                      Catlass::detail::IS_HOST_LAYOUT<LayoutC>,
                  "on the host a layout is RowMajor, ColumnMajor or Strided");
    static_assert(Catlass::detail::IS_ONE_OF<ElementBias, void, ElementAccumulator>,
                  "on the host the bias is float, or int32_t for int8_t");

    /// The tile of C that kernels use in place of the L1 tile: no larger, but fitted to this
    /// processor's cache and evened out over the threads.
    static MatrixCoord FitTile(const GemmCoord& problem, uint32_t cores) {
        return TileFor(problem, Min(cores, Catlass::detail::currentHostCore.threads));
    }

    /// The same, for any number of threads and outside a kernel.
    static MatrixCoord TileFor(const GemmCoord& problem, uint32_t threads) {
        uint32_t columns = L1TileShape::N;
        if constexpr (IS_PINGPONG) {
            const auto& kernels = Catlass::detail::HostKernels<ElementA>();
            const uint32_t depth = TileDepth(kernels, problem.k(), WordsThatStayCached());
            const uint32_t fitting = Catlass::detail::HostCacheWords() / kernels.words(depth);
            columns =
                Min(columns, Max(RoundDown<ArchTag::L0_COLUMNS>(fitting), ArchTag::L0_COLUMNS));
        }
        return Catlass::detail::BalancedHostTile(problem, {L1TileShape::M, columns}, threads);
    }

    explicit BlockMmad(Arch::Resource<ArchTag>& resource, uint32_t l1BufAddrStart = 0)
        : pipeline_(resource.l1Buf.GetBufferByByte<Word>(l1BufAddrStart),
                    resource.l1Buf.GetBufferByByte<Word>(l1BufAddrStart + L1A_SIZE)),
          l0C_(resource.l0CBuf.GetBufferByByte<Word>(0)) {
        if (l1BufAddrStart > ArchTag::L1_SIZE - L1A_SIZE - L1B_SIZE ||
            l1BufAddrStart % BYTE_PER_BLK != 0) {
            throw std::invalid_argument(
                "BlockMmad: l1BufAddrStart must be a multiple of 32 that leaves the tiles room in "
                "L1");
        }
    }

    /// Computes one block of C, no larger than the L1 tile, over all of `actualShape.k()`.
    void operator()(const AscendC::GlobalTensor<ElementA>& gmA, const LayoutA& layoutA,
                    const AscendC::GlobalTensor<ElementB>& gmB, const LayoutB& layoutB,
                    const AscendC::GlobalTensor<ElementC>& gmC, const LayoutC& layoutC,
                    const GemmCoord& actualShape) {
        Compute({{gmA, layoutA}, {gmB, layoutB}, actualShape.m(), actualShape.n(), {}, {}},
                actualShape.k(), {gmC, layoutC});
    }

    /// The same, plus a row vector unless `gmBias` is null.
    void operator()(const AscendC::GlobalTensor<ElementA>& gmA, const LayoutA& layoutA,
                    const AscendC::GlobalTensor<ElementB>& gmB, const LayoutB& layoutB,
                    const AscendC::GlobalTensor<ElementC>& gmC, const LayoutC& layoutC,
                    const AscendC::GlobalTensor<ElementAccumulator>& gmBias,
                    const GemmCoord& actualShape) requires(!std::is_void_v<BiasType_>) {
        const Arch::HostTile bias{reinterpret_cast<Word*>(gmBias.GetPhyAddr()), 0};
        Compute({{gmA, layoutA}, {gmB, layoutB}, actualShape.m(), actualShape.n(), bias, {}},
                actualShape.k(), {gmC, layoutC});
    }

private:
    /// The depth at which the cache still holds a few panels of B.
    static uint32_t WordsThatStayCached() {
        constexpr uint32_t COLUMNS = Min(MAX_COLUMNS, 4 * ArchTag::L0_COLUMNS);
        return Max(Catlass::detail::HostCacheWords() / COLUMNS, 256U);
    }

    /// Depends on the whole matrices and not on the block, which would follow the threads.
    static uint32_t MostWords(const typename Pipeline::Work& work) {
        if constexpr (IS_PINGPONG) {
            return WordsThatStayCached();
        }
        if (IS_VECTOR || !work.b.RunsAlongRows()) {
            return MAX_WORDS;
        }
        // A panel should fit the level-1 cache. With few rows to hide its fetch behind, it must
        // also have few enough rows of its own that they do not evict each other on the way.
        constexpr uint32_t FEW_ROWS = 24;
        return STAGES > 1 && work.a.layout.shape(0) <= FEW_ROWS ? 48 : 128;
    }

    static uint32_t TileDepth(const Catlass::detail::micro::Kernels& kernels, uint32_t k,
                              uint32_t mostWords) {
        return Catlass::detail::EvenPiece(k, Catlass::detail::micro::kLineWords * kernels.group,
                                          Min(L1TileShape::K, mostWords * kernels.group));
    }

    void Compute(typename Pipeline::Work work, uint32_t k,
                 const Catlass::detail::HostView<ElementC, LayoutC>& c) {
        if (work.m > L1TileShape::M || work.n > L1TileShape::N) {
            throw std::invalid_argument("BlockMmad: actualShape exceeds L1TileShape in M or N");
        }
        if (work.m == 0 || work.n == 0) {
            return;
        }
        const bool sumsInC = !IS_VECTOR && std::is_same_v<ElementC, ElementAccumulator> &&
                             std::is_same_v<CopyL0CToGm, typename Stock::CopyL0CToGm> &&
                             c.RunsAlongRows();
        work.sums = sumsInC
                        ? c.InPlace()
                        : Arch::HostTile{l0C_, RoundUp<Catlass::detail::micro::kLineWords>(work.n)};
        const uint32_t tileDepth = TileDepth(pipeline_.kernels(), k, MostWords(work));
        // An empty K still takes one pass, which writes the zeros or the bias.
        do {
            work.depth = Min(tileDepth, k - work.k);
            work.nextDepth = Min(tileDepth, k - work.k - work.depth);
            if constexpr (IS_VECTOR) {
                pipeline_.MultiplyVectors(work);
            } else if constexpr (IS_SKINNY) {
                pipeline_.MultiplyByPanels(work);
            } else {
                pipeline_.MultiplyByStrips(work);
            }
            work.k += work.depth;
        } while (work.k < k);
        if (!sumsInC) {
            copyL0CToGm_(c.tensor, work.sums, c.layout.GetTileLayout(MatrixCoord(work.m, work.n)),
                         LayoutCInL0(work.m, work.n, work.sums.stride));
        }
    }

    Pipeline pipeline_;
    Word* l0C_;
    CopyL0CToGm copyL0CToGm_;
};

}  // namespace Catlass::Gemm::Block
