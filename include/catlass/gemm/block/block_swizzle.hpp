// Schedulers: they number the tiles of C so that tasks that run at the same time share operands.
#pragma once

#include "catlass/gemm_coord.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catlass::Gemm::Block {

/// The usual choice of direction, made at run time: 0 if m > n, else 1.
inline constexpr uint32_t SWIZZLE_BY_SHAPE = 2;

/// Direction 0 cuts C into bands of SWIZZLE_OFFSET rows of tiles, and walks a band column by
/// column, every other band backwards. Direction 1 swaps rows and columns.
template <uint32_t SWIZZLE_OFFSET = 1, uint32_t SWIZZLE_DIRECTION = 0>
struct GemmIdentityBlockSwizzle {
    static_assert(SWIZZLE_OFFSET > 0, "a swizzle's band is at least one tile wide");
    static_assert(SWIZZLE_DIRECTION <= SWIZZLE_BY_SHAPE,
                  "a swizzle's direction is 0, 1 or SWIZZLE_BY_SHAPE");

    GemmCoord problemShape;
    MatrixCoord tileMN;
    MatrixCoord loopsMN;

    constexpr GemmIdentityBlockSwizzle() = default;
    constexpr GemmIdentityBlockSwizzle(const GemmCoord& problem, const MatrixCoord& tile) {
        Update(problem, tile);
    }

    constexpr void Update(const GemmCoord& problem, const MatrixCoord& tile) {
        problemShape = problem;
        tileMN = tile;
        loopsMN = CeilDiv(problem.GetCoordMN(), tile);
    }

    /// The tiles of C.
    constexpr uint32_t GetCoreLoops() const { return loopsMN.row() * loopsMN.column(); }
    constexpr uint32_t GetBatchIdx(uint32_t task) const { return task / GetCoreLoops(); }

    /// (row, column, 0), in tiles.
    constexpr GemmCoord GetBlockCoord(uint32_t task) const {
        const int byShape = problemShape.m() > problemShape.n() ? 0 : 1;
        const int direction = SWIZZLE_DIRECTION == SWIZZLE_BY_SHAPE ? byShape : SWIZZLE_DIRECTION;
        const uint32_t across = loopsMN[direction];
        const uint32_t along = loopsMN[1 - direction];
        const uint32_t full = Min(SWIZZLE_OFFSET, across);
        const uint32_t band = task % GetCoreLoops() / (full * along);
        const uint32_t inBand = task % GetCoreLoops() % (full * along);
        const uint32_t width = Min(full, across - band * full);
        GemmCoord coord;
        coord[direction] = band * full + inBand % width;
        coord[1 - direction] = band % 2 == 0 ? inBand / width : along - 1 - inBand / width;
        return coord;
    }

    /// The tile, clipped to C, with the whole of k.
    constexpr GemmCoord GetActualBlockShape(const GemmCoord& coord) const {
        return {Min(tileMN.row(), problemShape.m() - coord.m() * tileMN.row()),
                Min(tileMN.column(), problemShape.n() - coord.n() * tileMN.column()),
                problemShape.k()};
    }
};

}  // namespace Catlass::Gemm::Block

namespace Catlass::detail {

/// `total` things dealt to `parts` in contiguous runs, the first `total % parts` one longer.
struct EvenRuns {
    uint32_t total = 0;
    uint32_t parts = 1;

    constexpr uint32_t Begin(uint32_t part) const {
        return part * (total / parts) + Min(part, total % parts);
    }
    constexpr uint32_t End(uint32_t part) const { return Begin(part + 1); }
    /// The part that holds `index`, which is below `total`.
    constexpr uint32_t Owner(uint32_t index) const {
        const uint32_t inLongRuns = Begin(total % parts);
        return index < inLongRuns ? index / (total / parts + 1)
                                  : total % parts + (index - inLongRuns) / (total / parts);
    }
};

/// The elements of k that K tiles [begin, end) hold.
constexpr uint32_t LengthOfKTiles(uint32_t k, uint32_t tileK, uint32_t begin, uint32_t end) {
    return static_cast<uint32_t>(Min(uint64_t{end} * tileK, k) - Min(uint64_t{begin} * tileK, k));
}

}  // namespace Catlass::detail

namespace Catlass::Gemm::Block {

/// Every tile of C, once for each of `factor` contiguous slices of K.
template <uint32_t SWIZZLE_OFFSET = 1, uint32_t SWIZZLE_DIRECTION = 0>
class SplitkGemmIdentityBlockSwizzle {
public:
    constexpr SplitkGemmIdentityBlockSwizzle() = default;
    constexpr SplitkGemmIdentityBlockSwizzle(const GemmCoord& problem, const GemmCoord& tile,
                                             uint32_t factor = 1)
        : tiles_(problem, tile.GetCoordMN()),
          tileK_(tile.k()),
          slices_{CeilDiv(problem.k(), tile.k()), factor} {}

    constexpr uint32_t GetCoreLoops() const { return tiles_.GetCoreLoops() * slices_.parts; }
    constexpr uint32_t GetBatchIdx(uint32_t task) const { return task / GetCoreLoops(); }
    constexpr uint32_t GetSplitkSliceIdx(uint32_t task) const {
        return task % GetCoreLoops() / tiles_.GetCoreLoops();
    }

    /// (row, column, the slice's first K tile).
    constexpr GemmCoord GetBlockCoord(uint32_t task) const {
        GemmCoord coord = tiles_.GetBlockCoord(task);
        coord.k() = slices_.Begin(GetSplitkSliceIdx(task));
        return coord;
    }

    constexpr GemmCoord GetActualBlockShape(const GemmCoord& coord, uint32_t slice) const {
        GemmCoord shape = tiles_.GetActualBlockShape(coord);
        shape.k() = Catlass::detail::LengthOfKTiles(shape.k(), tileK_, slices_.Begin(slice),
                                                    slices_.End(slice));
        return shape;
    }

private:
    GemmIdentityBlockSwizzle<SWIZZLE_OFFSET, SWIZZLE_DIRECTION> tiles_;
    uint32_t tileK_ = 1;
    Catlass::detail::EvenRuns slices_;
};

/// Whole tiles while they fill every core. The K tiles of the remaining "cut" tiles are laid end to
/// end and dealt to the cores in contiguous runs, so a core's run has pieces of one or two tiles.
template <uint32_t SWIZZLE_OFFSET = 1, uint32_t SWIZZLE_DIRECTION = 0>
class StreamkGemmIdentityBlockSwizzle {
public:
    struct Piece {
        uint32_t task;    ///< the tile of C that it belongs to
        GemmCoord coord;  ///< (row, column, first K tile)
        GemmCoord shape;
    };

    constexpr StreamkGemmIdentityBlockSwizzle() = default;
    constexpr StreamkGemmIdentityBlockSwizzle(const GemmCoord& problem, const GemmCoord& tile,
                                              uint32_t cores)
        : tiles_(problem, tile.GetCoordMN()),
          tileK_(tile.k()),
          kTiles_(Max(CeilDiv(problem.k(), tile.k()), 1U)),
          runs_{tiles_.GetCoreLoops() % cores * kTiles_, cores} {}

    /// The tiles of C. Those from GetWholeTiles() on are cut.
    constexpr uint32_t GetCoreLoops() const { return tiles_.GetCoreLoops(); }
    constexpr uint32_t GetWholeTiles() const { return RoundDown(GetCoreLoops(), runs_.parts); }
    constexpr GemmCoord GetBlockCoord(uint32_t task) const { return tiles_.GetBlockCoord(task); }
    constexpr GemmCoord GetActualBlockShape(const GemmCoord& coord) const {
        return tiles_.GetActualBlockShape(coord);
    }

    /// 0, 1 or 2.
    constexpr uint32_t GetPieceCount(uint32_t core) const {
        const uint32_t begin = runs_.Begin(core);
        const uint32_t end = runs_.End(core);
        return begin == end ? 0 : (end - 1) / kTiles_ - begin / kTiles_ + 1;
    }

    constexpr Piece GetPiece(uint32_t core, uint32_t index) const {
        const uint32_t cut = runs_.Begin(core) / kTiles_ + index;
        const uint32_t begin = index == 0 ? runs_.Begin(core) % kTiles_ : 0;
        const uint32_t end = Min(runs_.End(core) - cut * kTiles_, kTiles_);
        Piece piece{GetWholeTiles() + cut, GetBlockCoord(GetWholeTiles() + cut), {}};
        piece.shape = GetActualBlockShape(piece.coord);
        piece.shape.k() = Catlass::detail::LengthOfKTiles(piece.shape.k(), tileK_, begin, end);
        piece.coord.k() = begin;
        return piece;
    }

    /// The first and last of the cores that hold pieces of a cut tile.
    constexpr uint32_t GetFirstCore(uint32_t task) const {
        return runs_.Owner((task - GetWholeTiles()) * kTiles_);
    }
    constexpr uint32_t GetLastCore(uint32_t task) const {
        return runs_.Owner((task - GetWholeTiles() + 1) * kTiles_ - 1);
    }

private:
    GemmIdentityBlockSwizzle<SWIZZLE_OFFSET, SWIZZLE_DIRECTION> tiles_;
    uint32_t tileK_ = 1;
    uint32_t kTiles_ = 1;
    Catlass::detail::EvenRuns runs_;
};

}  // namespace Catlass::Gemm::Block
