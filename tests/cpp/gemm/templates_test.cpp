// The host behind the public templates, used as a program would use them.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>

#include "catlass/host.hpp"
#include "gemm/matrices.hpp"

namespace gemm_test {
namespace {

using namespace Catlass;
using Gemm::GemmType;
using layout::ColumnMajor;
using layout::RowMajor;
using Swizzle = Gemm::Block::GemmIdentityBlockSwizzle<3, 1>;
using Floats = GemmType<float, RowMajor>;

/// Tiles small enough that a small product has several in every dimension.
template <class Policy, class A, class B, class C, class... Rest>
using TinyBlock =
    Gemm::Block::BlockMmad<Policy, GemmShape<14, 70, 20>, GemmShape<6, 64, 20>, A, B, C, Rest...>;
using FloatBlock = TinyBlock<Gemm::MmadPingpong<Arch::Host>, Floats, Floats, Floats>;

template <class Kernel>
void launch(const typename Kernel::Arguments& arguments, uint32_t cores = 3) {
    Gemm::Device::DeviceGemm<Kernel> gemm;
    std::vector<uint8_t> workspace(gemm.GetWorkspaceSize(arguments));
    ASSERT_EQ(gemm.CanImplement(arguments), Status::kSuccess);
    gemm.Initialize(arguments, workspace.data());
    gemm(nullptr, cores);
}

class HostTemplates : public testing::Test {
protected:
    Matrix dense(int rows, int columns, Element element = Element::kFloat32,
                 Order order = Order::kRowMajor) {
        return {element, rows, columns, order, 0, random_};
    }

    /// The product of rows [top, top + rows) of `a` and the `group`th square of `b`.
    static void append_product(std::vector<double>& to, const Matrix& a, const Matrix& b, int top,
                               int rows, int group) {
        for (int i = top; i < top + rows; ++i) {
            for (int j = 0; j < b.columns; ++j) {
                double sum = 0;
                for (int k = 0; k < a.columns; ++k) {
                    sum += a.row(i)[k] * b.row(group * a.columns + k)[j];
                }
                to.push_back(sum);
            }
        }
    }

private:
    Random random_{7};
};

TEST_F(HostTemplates, BasicMatmulRunsOnAnyNumberOfCores) {
    Matrix a = dense(31, 45);
    Matrix b = dense(45, 150);
    const std::vector<double> expected = reference_product(a, b);
    for (const uint32_t cores : {1, 20}) {
        on_every_processor([&] {
            Result c(a.element, 31, 150, 0);
            launch<Gemm::Kernel::BasicMatmul<FloatBlock, void, Swizzle>>(
                {{31, 150, 45}, a.data(), b.data(), c.data()}, cores);
            EXPECT_TRUE(c.equals(expected));
        });
    }
}

TEST_F(HostTemplates, MatmulBiasTakesInt8InEitherOrder) {
    using Ints = GemmType<int32_t, RowMajor>;
    using Block =
        TinyBlock<Gemm::MmadHostSkinny<>, GemmType<int8_t, ColumnMajor>, GemmType<int8_t, RowMajor>,
                  Ints, GemmType<int32_t, layout::VectorLayout>>;
    Matrix a = dense(17, 47, Element::kInt8, Order::kColumnMajor);
    Matrix b = dense(47, 81, Element::kInt8);
    std::vector<int32_t> bias(81);
    std::vector<double> expected = reference_product(a, b);
    for (int i = 0; i < 17 * 81; ++i) {
        bias[i % 81] = 1000 * (i % 81);
        expected[i] += bias[i % 81];
    }
    on_every_processor([&] {
        Result c(a.element, 17, 81, 0);
        launch<Gemm::Kernel::MatmulBias<Block, void, Swizzle>>(
            {{17, 81, 47}, a.data(), b.data(), c.data(), reinterpret_cast<uint8_t*>(bias.data())});
        EXPECT_TRUE(c.equals(expected));
    });
}

TEST_F(HostTemplates, BatchesAndGroupsEachHaveTheirOwnB) {
    Matrix a = dense(30, 21);
    Matrix b = dense(3 * 21, 9);
    std::vector<double> batched;
    std::vector<double> grouped;
    int64_t ends[] = {19, 19, 30};
    for (int i = 0; i < 3; ++i) {
        append_product(batched, a, b, 10 * i, 10, i);
        const int top = i == 0 ? 0 : ends[i - 1];
        append_product(grouped, a, b, top, ends[i] - top, i);
    }
    Result c(a.element, 30, 9, 0);
    launch<Gemm::Kernel::BatchedMatmul<FloatBlock, void, Swizzle>>(
        {3, {10, 9, 21}, a.data(), b.data(), c.data()});
    EXPECT_TRUE(c.equals(batched));
    launch<Gemm::Kernel::GroupedMatmulSliceM<FloatBlock, void, Swizzle, int64_t>>(
        {{30, 9, 21}, 3, reinterpret_cast<uint8_t*>(ends), a.data(), b.data(), c.data()});
    EXPECT_TRUE(c.equals(grouped));
}

TEST_F(HostTemplates, GroupsAlongKAddUpToTheWholeProduct) {
    Matrix a = dense(8, 50);
    Matrix b = dense(50, 9);
    int64_t ends[] = {23, 23, 50};
    std::vector<float> c(3 * 72, NAN);
    launch<Gemm::Kernel::GroupedMatmulSliceK<FloatBlock, void, Swizzle, int64_t>>(
        {{8, 9, 50},
         3,
         reinterpret_cast<uint8_t*>(ends),
         a.data(),
         b.data(),
         reinterpret_cast<uint8_t*>(c.data())});
    const std::vector<double> expected = reference_product(a, b);
    for (int i = 0; i < 72; ++i) {
        EXPECT_EQ(c[i] + c[2 * 72 + i], expected[i]);
        EXPECT_EQ(c[72 + i], 0);
    }
}

TEST_F(HostTemplates, GroupedMatmulReadsItsShapesFromMemory) {
    Matrix a = dense(20, 5);
    Matrix b = dense(2 * 5, 7);
    GemmCoord shapes[] = {{17, 7, 5}, {3, 7, 5}};
    RowMajor ofA[] = {{17, 5}, {3, 5}}, ofB[] = {{5, 7}, {5, 7}}, ofC[] = {{17, 7}, {3, 7}};
    std::vector<double> expected;
    append_product(expected, a, b, 0, 17, 0);
    append_product(expected, a, b, 17, 3, 1);
    const auto bytes = [](auto* array) { return reinterpret_cast<uint8_t*>(array); };
    Result c(a.element, 20, 7, 0);
    launch<Gemm::Kernel::GroupedMatmul<FloatBlock, void, Swizzle>>(
        {2, bytes(shapes), a.data(), bytes(ofA), b.data(), bytes(ofB), c.data(), bytes(ofC)});
    EXPECT_TRUE(c.equals(expected));
}

TEST_F(HostTemplates, SplitkSumsItsSlicesIntoHalf) {
    using Kernel =
        Gemm::Kernel::SplitkMatmul<FloatBlock, void, Gemm::Block::SplitkGemmIdentityBlockSwizzle<>,
                                   Gemm::Kernel::ReduceAdd<Arch::Host, float, half, 16>>;
    Matrix a = dense(9, 130);
    Matrix b = dense(130, 11);
    ASSERT_GT(Kernel::GetSplitkFactor(9, 11, 130, 4), 1U);
    std::vector<half> c(9 * 11);
    launch<Kernel>(
        {{9, 11, 130}, 4, sizeof(float), a.data(), b.data(), reinterpret_cast<uint8_t*>(c.data())});
    const std::vector<double> expected = reference_product(a, b);
    for (size_t i = 0; i < c.size(); ++i) {
        EXPECT_EQ(float(c[i]), float(half(float(expected[i]))));
    }
}

using StockCopy = Gemm::Tile::TileCopy<Arch::Host, Floats, Floats, Floats>;

/// Reads A and B backwards along K, which leaves the product alone only if both copies always run,
/// and clamps C at zero.
struct ReplacedCopy : StockCopy {
    template <class Copy, int K_AXIS>
    struct Backwards {
        void operator()(const Arch::HostTile& dst, const AscendC::GlobalTensor<float>& src,
                        const layout::Packed& layoutDst, const RowMajor& layoutSrc) const {
            layout::Strided reversed(layoutSrc.shape(), layoutSrc.stride());
            reversed.stride(K_AXIS) *= -1;
            Copy()(dst, src[(layoutSrc.shape(K_AXIS) - 1) * layoutSrc.stride(K_AXIS)], layoutDst,
                   reversed);
        }
    };
    using CopyGmToL1A = Backwards<StockCopy::CopyGmToL1A, 1>;
    using CopyGmToL1B = Backwards<StockCopy::CopyGmToL1B, 0>;

    struct CopyL0CToGm {
        void operator()(const AscendC::GlobalTensor<float>& dst, const Arch::HostTile& src,
                        const RowMajor& layoutDst, const RowMajor& /*layoutSrc*/) const {
            for (uint32_t i = 0; i < layoutDst.shape(0); ++i) {
                for (uint32_t j = 0; j < layoutDst.shape(1); ++j) {
                    *dst.GetPhyAddr(layoutDst.GetOffset({i, j})) =
                        std::max(std::bit_cast<float>(*src.From(i, j).data), 0.0F);
                }
            }
        }
    };
};

struct CountingMmad {
    static inline std::atomic<int64_t> multiplications;

    void operator()(const Arch::HostTile& c, const Arch::HostTile& a, const Arch::HostTile& b,
                    uint32_t m, uint32_t n, uint32_t k, bool initC, auto prefetches) const {
        multiplications += m * n * k;
        Gemm::Tile::TileMmad<Arch::Host, Floats, Floats>()(c, a, b, m, n, k, initC, prefetches);
    }
};

TEST_F(HostTemplates, ReplacedPartsSeeAllOfTheWork) {
    using Block =
        TinyBlock<Gemm::MmadHostSmall, Floats, Floats, Floats, void, ReplacedCopy, CountingMmad>;
    Matrix a = dense(20, 33);
    Matrix b = dense(33, 64);
    std::vector<double> expected = reference_product(a, b);
    for (double& value : expected) {
        value = std::max(value, 0.0);
    }
    Result c(a.element, 20, 64, 0);
    CountingMmad::multiplications = 0;
    launch<Gemm::Kernel::BasicMatmul<Block, void, Swizzle>>(
        {{20, 64, 33}, a.data(), b.data(), c.data()});
    EXPECT_TRUE(c.equals(expected));
    EXPECT_EQ(CountingMmad::multiplications, 20 * 64 * 33);
}

TEST_F(HostTemplates, BlockRefusesWhatWouldOverrunItsMemory) {
    Arch::Resource<Arch::Host> resource;
    EXPECT_THROW(FloatBlock(resource, Arch::Host::L1_SIZE - 32), std::invalid_argument);
    FloatBlock block(resource);
    EXPECT_THROW(block({}, {}, {}, {}, {}, {}, {15, 1, 1}), std::invalid_argument);
}

TEST(HostTiling, TilesStayWithinTheirLimitAndKeepTheThreadsBusy) {
    Random random(8);
    for (int trial = 0; trial < 500; ++trial) {
        const GemmCoord problem(random.between(500, 9000), random.between(500, 9000), 1);
        const MatrixCoord limit(random.between(6, 3000), random.between(64, 600));
        const uint32_t threads = random.between(1, 64);
        const MatrixCoord tile = Catlass::detail::BalancedHostTile(problem, limit, threads);
        ASSERT_LE(tile.row(), limit.row());
        ASSERT_LE(tile.column(), limit.column());
        const uint32_t rounds = CeilDiv(Swizzle(problem, tile).GetCoreLoops(), threads);
        const double busy = double(problem.m()) * problem.n() /
                            (double(rounds) * threads * tile.row() * tile.column());
        EXPECT_GT(busy, 0.6) << problem.m() << " x " << problem.n() << " on " << threads;
    }
}

}  // namespace
}  // namespace gemm_test
