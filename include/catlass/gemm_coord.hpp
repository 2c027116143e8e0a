// The three extents of a product: C is m x n, and k is summed over.
#pragma once

#include "catlass/coord.hpp"

namespace Catlass {

template <uint32_t M_ = 1, uint32_t N_ = 1, uint32_t K_ = 1>
struct GemmShape {
    static constexpr uint32_t M = M_;
    static constexpr uint32_t N = N_;
    static constexpr uint32_t K = K_;
    static constexpr int64_t MN = int64_t{M} * N;
    static constexpr int64_t MK = int64_t{M} * K;
    static constexpr int64_t KN = int64_t{K} * N;
    static constexpr int64_t MNK = MN * K;
    static constexpr int64_t COUNT = MNK;

    static constexpr Coord<3> ToCoord() { return MakeCoord(M, N, K); }
    static constexpr Coord<2> ToCoordMN() { return MakeCoord(M, N); }
    static constexpr Coord<2> ToCoordMK() { return MakeCoord(M, K); }
    static constexpr Coord<2> ToCoordKN() { return MakeCoord(K, N); }
};

struct GemmCoord : Coord<3> {
    constexpr GemmCoord() = default;
    constexpr GemmCoord(Index m, Index n, Index k) : Coord(MakeCoord(m, n, k)) {}
    constexpr GemmCoord(const Coord& coord) : Coord(coord) {}

    constexpr Index& m() { return At(0); }
    constexpr Index& n() { return At(1); }
    constexpr Index& k() { return At(2); }
    constexpr const Index& m() const { return At(0); }
    constexpr const Index& n() const { return At(1); }
    constexpr const Index& k() const { return At(2); }

    constexpr Coord<2> GetCoordMN() const { return MakeCoord(m(), n()); }
    constexpr Coord<2> GetCoordMK() const { return MakeCoord(m(), k()); }
    constexpr Coord<2> GetCoordKN() const { return MakeCoord(k(), n()); }
};

}  // namespace Catlass
