// The indices of a 4:2 sparse B, which travel beside its kept values under the same flags.
#pragma once

#include "catlass/gemm/block/block_traits.hpp"
#include "catlass/gemm/tile/tile_mmad.hpp"

namespace Catlass::detail {

/// Indices come in fractals of 16 columns x 8 bytes, N fastest; one covers 64 of K.
struct SparseIndex {
    static constexpr uint32_t DEPTH = 64;
    static constexpr uint32_t BYTES = 128;

    /// The rows of the matrix of kept values.
    static constexpr uint32_t Kept(uint32_t k) { return 2 * CeilDiv<4>(k); }
    static constexpr uint64_t Offset(uint32_t k, uint32_t column, uint32_t columns) {
        return (uint64_t{k / DEPTH} * CeilDiv<C0_NUM_PER_FRACTAL>(columns) +
                column / C0_NUM_PER_FRACTAL) *
               BYTES;
    }
};

template <class Traits>
class SparseStage {
    static constexpr uint32_t TILE_N = Traits::L1TileShape::N;

public:
    SparseStage(Arch::Resource<typename Traits::ArchTag>& resource, uint32_t l1Offset)
        : inL1_(resource.l1Buf.template GetBufferByByte<uint8_t>(l1Offset)) {}

    /// The indices of the block that starts, in a matrix of `columns` columns.
    void SetSource(const AscendC::GlobalTensor<uint8_t>& gmIndex, uint32_t columns) {
        gmIndex_ = gmIndex;
        columns_ = columns;
    }

    AscendC::LocalTensor<uint8_t> Buffer(uint32_t stage) const {
        return inL1_[stage * Traits::L1_INDEX_SIZE];
    }

    void Fetch(uint32_t stage, uint32_t kOffset, uint32_t k, uint32_t n) const {
        const auto units = [](uint32_t columns) {
            return SparseIndex::Offset(SparseIndex::DEPTH, 0, columns) / BYTE_PER_BLK;
        };
        for (uint32_t at = 0; at < k; at += SparseIndex::DEPTH) {
            AscendC::DataCopy(Buffer(stage)[SparseIndex::Offset(at, 0, TILE_N)],
                              gmIndex_[SparseIndex::Offset(kOffset + at, 0, columns_)],
                              AscendC::DataCopyParams(1, units(n), 0, 0));
        }
    }

    /// `l1B` is the start of the stage's buffer.
    void LoadL0(const AscendC::LocalTensor<int8_t>& l0B, const AscendC::LocalTensor<int8_t>& l1B,
                uint32_t stage, uint32_t kOffset, uint32_t k, uint32_t n) const {
        const uint32_t fractals = CeilDiv<C0_NUM_PER_FRACTAL>(n);
        for (uint32_t at = 0; at < k; at += SparseIndex::DEPTH) {
            const uint32_t first =
                SparseIndex::Offset(kOffset + at, 0, TILE_N) / SparseIndex::BYTES;
            AscendC::LoadDataWithSparse(
                l0B[at / SparseIndex::DEPTH * fractals * BYTE_PER_FRACTAL], l1B, Buffer(stage),
                AscendC::LoadData2DParams(first, fractals, 1, 0, 0, false, 0));
        }
    }

    static void Multiply(const AscendC::LocalTensor<int32_t>& c,
                         const AscendC::LocalTensor<int8_t>& a,
                         const AscendC::LocalTensor<int8_t>& b, const GemmCoord& shape, bool initC,
                         bool withBias) {
        AscendC::MmadWithSparse(
            c, a, b,
            AscendC::MmadParams(shape.m(), shape.n(), shape.k(), 0, withBias, initC && !withBias));
        OrderSmallMmad(shape.m(), shape.n());
    }

private:
    AscendC::LocalTensor<uint8_t> inL1_;
    AscendC::GlobalTensor<uint8_t> gmIndex_;
    uint32_t columns_ = 0;
};

}  // namespace Catlass::detail
