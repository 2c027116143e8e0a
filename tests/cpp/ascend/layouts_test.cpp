// Layouts, schedulers and 16-bit numbers against formulas written out plainly.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <vector>

#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/layout/layout.hpp"

namespace layouts_test {

using namespace Catlass;
using namespace Catlass::Gemm::Block;

template <class Element>
void check_fractal_offsets(uint32_t c0) {
    const uint32_t rows = 37;
    const uint32_t columns = 70;
    const uint32_t fractal = 16 * c0;
    const auto zn = layout::zN::MakeLayout<Element>(rows, columns);
    const auto nz = layout::nZ::MakeLayout<Element>(rows, columns);
    const auto zz = layout::zZ::MakeLayout<Element>(rows, columns);
    const auto nn = layout::nN::MakeLayout<Element>(rows, columns);
    const auto l0c = layout::zN::MakeLayoutInL0C(MakeCoord(rows, columns));
    for (uint32_t r = 0; r < rows; ++r) {
        for (uint32_t c = 0; c < columns; ++c) {
            ASSERT_EQ(zn.GetOffset({r, c}), (c / c0 * 3 + r / 16) * fractal + r % 16 * c0 + c % c0);
            ASSERT_EQ(nz.GetOffset({r, c}), (r / c0 * 5 + c / 16) * fractal + c % 16 * c0 + r % c0);
            ASSERT_EQ(zz.GetOffset({r, c}), (r / 16 * CeilDiv(columns, c0) + c / c0) * fractal);
            ASSERT_EQ(nn.GetOffset({r, c}), (c / 16 * CeilDiv(rows, c0) + r / c0) * fractal);
            ASSERT_EQ(l0c.GetOffset({r, c}), (c / 16 * 48 + r) * 16 + c % 16);
        }
    }
    EXPECT_EQ(zn.Capacity(), 48 * RoundUp(columns, c0));
    EXPECT_EQ(nz.GetTileLayout({5, 6}).stride(), nz.stride());
    EXPECT_EQ(nz.GetTileLayout({5, 6}).orgShape(1), 6U);
}

TEST(Layouts, FractalOffsets) {
    check_fractal_offsets<int8_t>(32);
    check_fractal_offsets<half>(16);
    check_fractal_offsets<float>(8);
}

TEST(Layouts, DenseOffsetsUseSixtyFourBits) {
    EXPECT_EQ(layout::RowMajor(70000, 70000).GetOffset({69999, 1}), 69999LL * 70000 + 1);
    EXPECT_EQ(layout::ColumnMajor(4, 5, 9).GetTileLayout(MakeCoord(2, 2)).GetOffset({1, 3}), 28);
}

TEST(Swizzle, WalksBandsBackAndForth) {
    const GemmIdentityBlockSwizzle<2, 0> swizzle({30, 25, 7}, {10, 10});
    std::vector<uint32_t> order;
    for (uint32_t task = 0; task < swizzle.GetCoreLoops(); ++task) {
        order.push_back(swizzle.GetBlockCoord(task).m() * 10 + swizzle.GetBlockCoord(task).n());
    }
    EXPECT_EQ(order, (std::vector<uint32_t>{0, 10, 1, 11, 2, 12, 22, 21, 20}));
    EXPECT_EQ(swizzle.GetActualBlockShape({0, 2, 0}), GemmCoord(10, 5, 7));
}

TEST(Swizzle, SplitKAndStreamKCoverKOnce) {
    const GemmCoord tile{16, 16, 32};
    for (uint32_t m = 1; m < 120; m += 17) {
        for (uint32_t k = 1; k < 400; k += 57) {
            for (const uint32_t cores : {1, 3, 7, 20}) {
                const GemmCoord problem{m, 40, k};
                std::map<uint32_t, uint32_t> split;
                std::map<uint32_t, uint32_t> stream;
                const auto extend = [](auto& covered, const GemmCoord& at, uint32_t length) {
                    uint32_t& end = covered[at.m() * 100 + at.n()];
                    EXPECT_TRUE(length == 0 || end == at.k() * 32);
                    end += length;
                };
                const SplitkGemmIdentityBlockSwizzle<3, 1> slices(problem, tile, cores);
                for (uint32_t task = 0; task < slices.GetCoreLoops(); ++task) {
                    const GemmCoord at = slices.GetBlockCoord(task);
                    extend(split, at,
                           slices.GetActualBlockShape(at, slices.GetSplitkSliceIdx(task)).k());
                }
                const StreamkGemmIdentityBlockSwizzle<3, 0> runs(problem, tile, cores);
                for (uint32_t task = 0; task < runs.GetWholeTiles(); ++task) {
                    extend(stream, runs.GetBlockCoord(task), k);
                }
                for (uint32_t core = 0; core < cores; ++core) {
                    for (uint32_t i = 0; i < runs.GetPieceCount(core); ++i) {
                        const auto piece = runs.GetPiece(core, i);
                        extend(stream, piece.coord, piece.shape.k());
                        EXPECT_LE(runs.GetFirstCore(piece.task), core);
                        EXPECT_GE(runs.GetLastCore(piece.task), core);
                    }
                }
                EXPECT_EQ(split, stream);
                EXPECT_EQ(split.size(), CeilDiv<16>(m) * 3);
                for (const auto& [where, length] : split) {
                    EXPECT_EQ(length, k) << where;
                }
            }
        }
    }
}

template <class Number>
void check_rounding(uint16_t infinity) {
    const auto value = [](uint32_t bits) {
        return static_cast<float>(__builtin_bit_cast(Number, static_cast<uint16_t>(bits)));
    };
    const auto bits_of = [](float x) { return __builtin_bit_cast(uint16_t, Number(x)); };
    for (uint32_t bits = 0; bits + 1 < infinity; ++bits) {
        const auto middle = static_cast<float>((double{value(bits)} + value(bits + 1)) / 2);
        ASSERT_EQ(bits_of(-value(bits)), bits | 0x8000);
        ASSERT_EQ(bits_of(middle), bits + bits % 2);
        ASSERT_EQ(bits_of(std::nextafter(middle, 0.0F)), bits);
        ASSERT_EQ(bits_of(std::nextafter(middle, INFINITY)), bits + 1);
    }
    EXPECT_EQ(value(bits_of(1.5F)), 1.5F);
    EXPECT_EQ(bits_of(3.4e38F), infinity);
    EXPECT_TRUE(std::isnan(value(bits_of(NAN))));
}

TEST(Numbers, RoundToNearestEven) {
    check_rounding<half>(0x7c00);
    check_rounding<bfloat16_t>(0x7f80);
    EXPECT_EQ(__builtin_bit_cast(uint16_t, half(1.0F)), 0x3c00);
}

}  // namespace layouts_test
