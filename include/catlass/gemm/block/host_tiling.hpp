// How the host cuts a product into blocks. Tiles of C follow the threads and the cache. Tiles of K,
// which alone decide how sums are rounded, never follow the threads.
#pragma once

#include "catlass/arch/host.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catlass::detail {

/// The words of B to keep in a core's cache. The rest is left for A and C to pass through.
inline uint32_t HostCacheWords() {
    return static_cast<uint32_t>(host::level2_cache_bytes() * 3 / 8 / sizeof(micro::Word));
}

/// The size of `parts` even pieces of `length`: a multiple of `unit`, if `limit` allows.
constexpr uint32_t EvenPiece(uint32_t length, uint32_t parts, uint32_t unit, uint32_t limit) {
    return Min(RoundUp(Min(CeilDiv(Max(length, 1U), parts), limit), unit), limit);
}

/// The size of the fewest even pieces of `length` that are no larger than `limit`.
constexpr uint32_t EvenPiece(uint32_t length, uint32_t unit, uint32_t limit) {
    return length <= limit ? Max(length, 1U)
                           : EvenPiece(length, CeilDiv(length, limit), unit, limit);
}

/// The tile of C, within `limit`, with which `threads` threads should end soonest.
inline MatrixCoord BalancedHostTile(const GemmCoord& problem, const MatrixCoord& limit,
                                    uint32_t threads) {
    constexpr uint32_t ROWS = Arch::Host::L0_ROWS;
    constexpr uint32_t COLUMNS = Arch::Host::L0_COLUMNS;
    // Fetching a column of B, or a row of A, takes about as long as this many multiply-adds of it.
    constexpr uint64_t COLUMN_COST = 32;
    constexpr uint64_t ROW_COST = 8;
    // Threads that share a row of C pass cache lines to and fro, for as long as this many in all.
    constexpr uint64_t SHARED_ROW_COST = 12288;

    MatrixCoord best(EvenPiece(problem.m(), ROWS, limit.row()),
                     EvenPiece(problem.n(), COLUMNS, limit.column()));
    if (threads == 1 || problem.m() == 0 || problem.n() == 0) {
        return best;
    }
    const uint32_t fewestDown = CeilDiv(problem.m(), best.row());
    const uint32_t fewestAcross = CeilDiv(problem.n(), best.column());
    const uint32_t mostAcross = Min(CeilDiv<COLUMNS>(problem.n()), fewestAcross + threads - 1);
    uint64_t bestTime = UINT64_MAX;
    for (uint32_t across = fewestAcross; across <= mostAcross; ++across) {
        const uint32_t columns = EvenPiece(problem.n(), across, COLUMNS, limit.column());
        const uint64_t blocksAcross = CeilDiv(problem.n(), columns);
        const uint64_t rowCost =
            ROW_COST +
            (fewestAcross == 1 && blocksAcross > 1 ? SHARED_ROW_COST / Max(problem.k(), 1U) : 0);
        const uint64_t fewestRounds = CeilDiv(blocksAcross * fewestDown, threads);
        for (uint64_t rounds = fewestRounds; rounds <= fewestRounds + 2; ++rounds) {
            const auto down = static_cast<uint32_t>(rounds * threads / blocksAcross);
            const uint32_t rows = EvenPiece(problem.m(), down, ROWS, limit.row());
            const uint64_t m = Min(rows, problem.m());
            const uint64_t n = Min(columns, problem.n());
            const uint64_t time = rounds * (m * n + COLUMN_COST * n + rowCost * m);
            if (time < bestTime) {
                bestTime = time;
                best = MatrixCoord(rows, columns);
            }
        }
    }
    return best;
}

}  // namespace Catlass::detail
