// The loops of the host's BlockMmad: three ways to get one K tile of a block past the registers.
//
// Invariants:
//  - A pipeline belongs to one thread. `l1A_` and `l1B_` are that thread's scratch, which each
//    packing overwrites: a Tile from LoadA or LoadPanel holds only until the next such call.
//  - The K tile at `k == 0` starts the sums, from the bias or from zero, and each later one adds to
//    them. So K tiles come in order, and each reaches every register block of the sums once.
//  - Prefetches are hints: no result depends on them.
//  - A copy or a multiplication that the user has replaced always runs.
#pragma once

#include <cstring>

#include "catlass/gemm/block/host_lookahead.hpp"
#include "catlass/gemm/tile/tile_host.hpp"

namespace Catlass::detail {

/// A matrix in global memory, or a part of one.
template <class Element, class Layout>
struct HostView {
    AscendC::GlobalTensor<Element> tensor;
    Layout layout;

    HostView Part(uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) const {
        return {tensor[layout.GetOffset(MatrixCoord(row, column))],
                layout.GetTileLayout(MatrixCoord(rows, columns))};
    }
    bool RunsAlongRows() const { return layout.stride(1) == 1; }
    Arch::HostTile InPlace() const {
        return {reinterpret_cast<micro::Word*>(tensor.GetPhyAddr()), layout.stride(0)};
    }
};

/// An A that runs down its columns is packed in strips this tall, to use whole cache lines.
inline constexpr uint32_t HOST_TALL_STRIP = 96;

/// `Block` is the BlockMmad, for its types. `Stock` is the TileCopy that it would have by default,
/// with the default TileMmad as a further member: what was not replaced may be skipped or fused.
template <class Block, class Stock>
class HostPipeline {
public:
    using Tile = Arch::HostTile;
    using ViewA = HostView<typename Block::ElementA, typename Block::LayoutA>;
    using ViewB = HostView<typename Block::ElementB, typename Block::LayoutB>;

    /// A block, and how far along K it has come.
    struct Work {
        ViewA a;
        ViewB b;
        uint32_t m;
        uint32_t n;
        Tile bias;  ///< with no data for none
        Tile sums;
        uint32_t k = 0;
        uint32_t depth = 0;      ///< of the K tile that starts at `k`
        uint32_t nextDepth = 0;  ///< 0 in the last one
    };

    HostPipeline(micro::Word* l1A, micro::Word* l1B) : l1A_(l1A), l1B_(l1B) {}

    const micro::Kernels& kernels() const { return kernels_; }

    /// Packs B's tile, then takes each strip of A across all of it while the next strip is fetched.
    void MultiplyByStrips(const Work& work) {
        const uint32_t width = kernels_.panel_columns;
        const uint32_t panels = CeilDiv(work.n, width);
        const int64_t words = kernels_.words(work.depth);
        const uint32_t strip = work.a.RunsAlongRows() ? ROWS : RoundDown<ROWS>(HOST_TALL_STRIP);

        const Tile b = PackB(work.b.Part(work.k, 0, work.depth, work.n));
        for (uint32_t top = 0; top < work.m; top += strip) {
            const uint32_t bottom = Min(top + strip, work.m);
            const Tile a = LoadA(work.a.Part(top, work.k, bottom - top, work.depth));
            HostLookahead nextA =
                Fetch(bottom < work.m
                          ? work.a.Part(bottom, work.k, Min(strip, work.m - bottom), work.depth)
                          : work.a.Part(0, work.k + work.depth, Min(strip, work.m), work.nextDepth),
                      CeilDiv<ROWS>(bottom - top) * panels);
            for (uint32_t row = top; row < bottom; row += ROWS) {
                for (uint32_t column = 0; column < work.n; column += width) {
                    MultiplyBlock(work, row, column, a.From(row - top, 0),
                                  b.From(0, column * words), nextA);
                }
            }
        }
    }

    /// Loads A's tile, then takes each panel of B down all of it while the next band of B is
    /// fetched. A band is a panel, or as many as it takes to span a few cache lines of each row.
    void MultiplyByPanels(const Work& work) {
        const uint32_t width = kernels_.panel_columns;
        const uint32_t band = work.b.RunsAlongRows()
                                  ? micro::kPrefetchBytes / sizeof(typename Block::ElementB)
                                  : width;
        const bool fused = MAY_FUSE && work.b.RunsAlongRows() && work.m >= ROWS &&
                           (work.depth & (kernels_.group - 1)) == 0;
        // The block that packs has loads enough of its own: it fetches only if there is no other.
        const uint32_t blocksDown = CeilDiv<ROWS>(work.m);
        const uint32_t fetchers = fused ? Max(blocksDown - 1, 1U) : blocksDown;

        const Tile a = LoadA(work.a.Part(0, work.k, work.m, work.depth));
        for (uint32_t left = 0; left < work.n; left += band) {
            const uint32_t right = Min(left + band, work.n);
            HostLookahead nextB =
                Fetch(right < work.n
                          ? work.b.Part(work.k, right, work.depth, Min(band, work.n - right))
                          : work.b.Part(work.k + work.depth, 0, work.nextDepth, Min(band, work.n)),
                      fetchers * CeilDiv(right - left, width));
            for (uint32_t column = left; column < right; column += width) {
                const ViewB panel =
                    work.b.Part(work.k, column, work.depth, Min(width, work.n - column));
                Tile b{l1B_, width};
                uint32_t row = 0;
                if (fused && column + width <= work.n) {
                    PackAndMultiplyBlock(work, column, a, b, panel,
                                         blocksDown == 1 ? nextB.Take() : micro::Prefetch{});
                    row = ROWS;
                } else {
                    b = LoadPanel(panel);
                }
                for (; row < work.m; row += ROWS) {
                    MultiplyBlock(work, row, column, a.From(row, 0), b, nextB);
                }
            }
        }
    }

    /// Packs the few rows of A, and leaves B to the tile multiplication.
    void MultiplyVectors(const Work& work) {
        if (work.k == 0) {
            std::memset(work.sums.data, 0, work.m * work.sums.stride * sizeof(micro::Word));
            for (uint32_t row = 0; work.bias.data != nullptr && row < work.m; ++row) {
                std::memcpy(work.sums.From(row, 0).data, work.bias.data,
                            work.n * sizeof(micro::Word));
            }
        }
        const ViewB b = work.b.Part(work.k, 0, work.depth, work.n);
        tileMmad_(work.sums, PackA(work.a.Part(0, work.k, work.m, work.depth)), b.tensor, b.layout,
                  work.m);
    }

private:
    static constexpr uint32_t ROWS = Block::L0TileShape::M;
    static constexpr bool PREFETCHES = Block::STAGES > 1;
    static constexpr bool MAY_SKIP_A =
        std::is_same_v<typename Block::CopyGmToL1A, typename Stock::CopyGmToL1A>;
    static constexpr bool MAY_SKIP_B =
        std::is_same_v<typename Block::CopyGmToL1B, typename Stock::CopyGmToL1B>;
    static constexpr bool MAY_FUSE =
        MAY_SKIP_B && ROWS == Arch::Host::L0_ROWS &&
        std::is_same_v<typename Block::TileMmad, typename Stock::TileMmad>;

    template <class View>
    static HostLookahead Fetch(const View& next, uint32_t shares) {
        return PREFETCHES ? HostLookahead(next.tensor, next.layout, shares) : HostLookahead();
    }

    static Tile BiasAt(const Work& work, uint32_t column) {
        return work.bias.data != nullptr ? work.bias.From(0, column) : Tile{};
    }

    Tile LoadA(const ViewA& a) {
        return MAY_SKIP_A && kernels_.packing_copies && a.RunsAlongRows() ? a.InPlace() : PackA(a);
    }

    /// A panel whose rows lie close together already is as good as packed.
    Tile LoadPanel(const ViewB& b) {
        const bool isPacked = kernels_.packing_copies && b.RunsAlongRows() &&
                              b.layout.shape(1) % kernels_.lanes == 0 && b.layout.stride(0) > 0 &&
                              b.layout.stride(0) <= Arch::Host::L0_COLUMNS;
        return MAY_SKIP_B && isPacked ? b.InPlace() : PackB(b);
    }

    Tile PackA(const ViewA& a) {
        const Tile packed{l1A_, micro::packed_row_words(kernels_.words(a.layout.shape(1)))};
        copyGmToL1A_(packed, a.tensor, layout::Packed{a.layout.shape()}, a.layout);
        return packed;
    }

    Tile PackB(const ViewB& b) {
        const Tile packed{l1B_, kernels_.panel_columns};
        copyGmToL1B_(packed, b.tensor, layout::Packed{b.layout.shape()}, b.layout);
        return packed;
    }

    /// One register block, which also fetches its own sums and a share of what comes next.
    void MultiplyBlock(const Work& work, uint32_t row, uint32_t column, const Tile& a,
                       const Tile& b, HostLookahead& next) {
        const int m = Min(ROWS, work.m - row);
        const int n = Min(kernels_.panel_columns, work.n - column);
        const Tile c = work.sums.From(row, column);
        micro::Prefetch shares[2];
        if constexpr (PREFETCHES) {
            constexpr int WORD = sizeof(micro::Word);
            // One fetch spans the widest panel, and so serves several narrower ones.
            const bool fetched = column * WORD % micro::kPrefetchBytes != 0;
            shares[0] = {c.data, c.stride * WORD, fetched ? 0 : m, n * WORD};
            shares[1] = next.Take();
        }
        const std::span<const micro::Prefetch> prefetches(shares, PREFETCHES ? 2 : 0);
        if constexpr (!std::is_void_v<typename Block::ElementBias>) {
            if (work.bias.data != nullptr) {
                tileMmad_(c, a, b, BiasAt(work, column), m, n, work.depth, work.k == 0, prefetches);
                return;
            }
        }
        tileMmad_(c, a, b, m, n, work.depth, work.k == 0, prefetches);
    }

    /// The top register block of a panel, which packs the panel for the others.
    void PackAndMultiplyBlock(const Work& work, uint32_t column, const Tile& a, const Tile& b,
                              const ViewB& panel, const micro::Prefetch& share) {
        if constexpr (MAY_FUSE) {
            tileMmad_.PackAndMultiply(work.sums.From(0, column), a, b, BiasAt(work, column),
                                      HostOperand(panel.tensor, panel.layout), work.depth,
                                      work.k == 0, {&share, 1});
        }
    }

    const micro::Kernels& kernels_ = HostKernels<typename Block::ElementA>();
    micro::Word* l1A_;
    micro::Word* l1B_;
    typename Block::CopyGmToL1A copyGmToL1A_;
    typename Block::CopyGmToL1B copyGmToL1B_;
    typename Block::TileMmad tileMmad_;
};

}  // namespace Catlass::detail
