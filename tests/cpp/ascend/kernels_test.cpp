// The parts of the template library that `sunfleck.matmul` does not reach, against a plain loop.
#include "card_test.hpp"
#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/device/device_gemm.hpp"
#include "catlass/gemm/kernel/grouped_matmul.hpp"
#include "catlass/gemm/kernel/grouped_matmul_slice_k.hpp"
#include "catlass/gemm/kernel/matmul_bias.hpp"

namespace kernels_test {

using namespace Catlass;
using namespace Catlass::Gemm;
using namespace card_test;
using layout::ColumnMajor;
using layout::RowMajor;

using L1 = GemmShape<32, 48, 64>;
using L0 = GemmShape<32, 48, 32>;
using Rows = GemmType<half, RowMajor>;
using Columns = GemmType<half, ColumnMajor>;
using Sums = GemmType<float, RowMajor>;
using Swizzle = Block::GemmIdentityBlockSwizzle<3, 1>;

using Usual = Block::BlockMmad<MmadPingpong<Arch::AtlasA2, true>, GemmShape<128, 256, 256>,
                               GemmShape<128, 256, 64>, Rows, Columns, Rows>;
static_assert(Usual::STAGES == 2 && Usual::ENABLE_UNIT_FLAG && !Usual::DispatchPolicy::ASYNC);
static_assert(Usual::L1A_SIZE == 65536 && Usual::L1B_SIZE == 131072);
static_assert(Usual::L0A_PINGPONG_BUF_SIZE == 32768 && Usual::L0C_TILE_SIZE == Usual::L0C_SIZE);
static_assert(std::is_same_v<Usual::LayoutAInL1, layout::zN> &&
              std::is_same_v<Usual::LayoutBInL1, layout::nZ>);
static_assert(std::is_same_v<Usual::LayoutAInL0, layout::zZ> &&
              std::is_same_v<Usual::ElementAccumulator, float>);

template <class Kernel>
void run(const typename Kernel::Arguments& arguments, uint32_t cores) {
    Device::DeviceGemm<Kernel> gemm;
    ASSERT_EQ(gemm.CanImplement(arguments), Status::kSuccess);
    gemm.Initialize(arguments);
    gemm(nullptr, cores);
    EXPECT_TRUE(sunfleck::ascend::last_report().warnings.empty());
}

template <class LayoutA, class LayoutB>
void expect_product(const float* c, const GemmCoord& shape, const half* a, const LayoutA& of_a,
                    const half* b, const LayoutB& of_b, const half* bias = nullptr) {
    for (uint32_t i = 0; i < shape.m(); ++i) {
        for (uint32_t j = 0; j < shape.n(); ++j) {
            float sum = bias != nullptr ? static_cast<float>(bias[j]) : 0;
            for (uint32_t p = 0; p < shape.k(); ++p) {
                sum += a[of_a.GetOffset({i, p})] * b[of_b.GetOffset({p, j})];
            }
            ASSERT_EQ(c[i * shape.n() + j], sum) << i << ", " << j;
        }
    }
}

int stores = 0;
int multiplications = 0;
using Bias = GemmType<half, layout::VectorLayout>;
using Fractals = GemmType<half, layout::nZ>;

struct CountingCopy : Tile::TileCopy<Arch::AtlasA2, Fractals, Rows, Sums, Bias> {
    struct CopyL0CToGm {
        void operator()(const AscendC::GlobalTensor<float>& dst,
                        const AscendC::LocalTensor<float>& src, const RowMajor& layoutDst,
                        const layout::zN& layoutSrc, uint8_t unitFlag = 0) {
            ++stores;
            TileCopy::CopyL0CToGm()(dst, src, layoutDst, layoutSrc, unitFlag);
        }
    };
};

struct CountingMmad {
    template <class... Arguments>
    void operator()(const Arguments&... arguments) {
        ++multiplications;
        Tile::TileMmad<Arch::AtlasA2, Fractals, Rows, Bias>()(arguments...);
    }
};

TEST(Kernels, HalfBiasFractalAAndReplacedParts) {
    const GemmCoord shape{40, 70, 90};
    const auto of_a = layout::nZ::MakeLayout<half>(40, 90);
    const Gm<half> a(of_a.Capacity(), 1);
    const Gm<half> b(90 * 70, 2);
    const Gm<half> bias(70, 3);
    const Gm<float> c(40 * 70);
    using Mmad = Block::BlockMmad<MmadAtlasA2PingpongBias<true>, L1, L0, Fractals, Rows, Sums, Bias,
                                  CountingCopy, CountingMmad>;
    run<Kernel::MatmulBias<Mmad, void, Swizzle>>(
        {shape, a.address(), b.address(), c.address(), bias.address()}, 1);
    expect_product(&c[0], shape, &a[0], of_a, &b[0], RowMajor(90, 70), &bias[0]);
    EXPECT_EQ(stores, 4);
    EXPECT_EQ(multiplications, 4 * 3);
}

using Async = Block::BlockMmad<MmadAtlasA2PreloadAsyncWithCallback<2, 3, 4, 2, 2, true, true>, L1,
                               L0, Columns, Rows, Sums>;

TEST(Kernels, GroupsAlongKZeroTheEmptyOnes) {
    const std::vector<uint32_t> edges{0, 7, 7, 150};
    const Gm<int32_t> ends(3);
    std::copy(edges.begin() + 1, edges.end(), &ends[0]);
    const Gm<half> a(35 * 150, 1);
    const Gm<half> b(150 * 50, 2);
    const Gm<float> c(3 * 35 * 50);
    run<Kernel::GroupedMatmulSliceK<Async, void, Swizzle, int32_t>>(
        {{35, 50, 150}, 3, ends.address(), a.address(), b.address(), c.address()}, 3);
    for (uint32_t group = 0; group < 3; ++group) {
        expect_product(&c[group * 35 * 50], {35, 50, edges[group + 1] - edges[group]},
                       &a[edges[group] * 35], ColumnMajor(35, 150), &b[edges[group] * 50],
                       RowMajor(150, 50));
    }
}

TEST(Kernels, GroupsOfAnyShapes) {
    const Gm<GemmCoord> shapes(2);
    const Gm<ColumnMajor> of_a(2);
    const Gm<RowMajor> of_b(2);
    const Gm<RowMajor> of_c(2);
    shapes[0] = {33, 20, 70};
    shapes[1] = {5, 100, 9};
    for (int i = 0; i < 2; ++i) {
        of_a[i] = {shapes[i].m(), shapes[i].k()};
        of_b[i] = {shapes[i].k(), shapes[i].n()};
        of_c[i] = {shapes[i].m(), shapes[i].n()};
    }
    const Gm<half> a(33 * 70 + 5 * 9, 1);
    const Gm<half> b(70 * 20 + 9 * 100, 2);
    const Gm<float> c(33 * 20 + 5 * 100);
    run<Kernel::GroupedMatmul<Async, void, Swizzle>>(
        {2, shapes.address(), a.address(), of_a.address(), b.address(), of_b.address(), c.address(),
         of_c.address()},
        2);
    expect_product(&c[0], shapes[0], &a[0], of_a[0], &b[0], of_b[0]);
    expect_product(&c[33 * 20], shapes[1], &a[33 * 70], of_a[1], &b[70 * 20], of_b[1]);
}

// A stays in L1 while B passes, then the next K tile is added on top.
TEST(Blocks, SingleCoreSplitKAddsInGlobalMemory) {
    const RowMajor of_a(20, 100);
    const ColumnMajor of_b(100, 96);
    const RowMajor of_c(20, 96);
    const Gm<half> a(20 * 100, 1);
    const Gm<half> b(100 * 96, 2);
    const Gm<float> c(20 * 96);
    const auto report = sunfleck::ascend::launch(1, [&] {
        Arch::Resource<Arch::AtlasA2> resource;
        Block::BlockMmad<MmadAtlasA2SingleCoreSplitk<1, 2, 2>, L1, L0, Rows, Columns, Sums> block(
            resource, 1024);
        const auto tile_a = [&](uint32_t step) { return a.tensor(step / 2 * 64); };
        const auto tile_b = [&](uint32_t step) {
            return b.tensor(of_b.GetOffset({step / 2 * 64, step % 2 * 48}));
        };
        const auto shape = [](uint32_t step) { return GemmCoord(20, 48, step < 2 ? 64 : 36); };
        for (uint32_t step = 0; step < 4; ++step) {
            block(tile_a(step), of_a, tile_b(step), of_b, c.tensor(step % 2 * 48), of_c,
                  tile_a(step + 1), tile_b(step + 1), shape(step), shape(step + 1), step == 1,
                  step < 3, step >= 2);
        }
    });
    expect_product(&c[0], {20, 96, 100}, &a[0], of_a, &b[0], of_b);
    EXPECT_EQ(report.bytes_read, (20 * 100 + 100 * 96) * sizeof(half));
}

}  // namespace kernels_test
