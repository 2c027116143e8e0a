// Chooses a Block MMAD instance for a product, and runs it. Whatever can change the rounding (the
// policy, the tiles of K, the split of K) is chosen from shape and strides, never from the threads.
// Each element of the output, or of a plane of split-K, is written by one task, so none needs a
// lock.
#include "matmul/host/product.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "base/assert.hpp"
#include "catlass/gemm/block/block_mmad_host.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/kernel/matmul_bias.hpp"
#include "catlass/gemm/kernel/splitk_matmul.hpp"

namespace sunfleck::host_matmul {
namespace {

namespace Gemm = Catlass::Gemm;
using Catlass::GemmCoord;
using Catlass::GemmShape;
using Catlass::layout::Strided;
using detail::gemm::kVectorRows;

/// Up to this many rows, B is used too few times to be worth a place in the level-2 cache.
constexpr int kSkinnyRows = 258;
/// Up to this many columns, the cache has room for a much longer K.
constexpr int kNarrowColumns = 64;

template <class T, class Policy, std::uint32_t kM, std::uint32_t kN, std::uint32_t kK,
          class Sum = typename Gemm::helper::ElementAccumulatorSelector<T, T>::ElementAccumulator>
using Block = Gemm::Block::BlockMmad<Policy, GemmShape<kM, kN, kK>, GemmShape<6, 64, kK>,
                                     Gemm::GemmType<T, Strided>, Gemm::GemmType<T, Strided>,
                                     Gemm::GemmType<Sum, Strided>,
                                     Gemm::GemmType<Sum, Catlass::layout::VectorLayout>>;

/// K is split when C has too few blocks to share out and K is long enough to pay for the sums.
int slices_of_k(const Product& product, std::int64_t tile_k) {
    constexpr std::int64_t kLargestSide = 128;
    constexpr std::int64_t kShortestSlice = 2048;
    constexpr std::int64_t kMostSlices = 16;
    if (std::max(product.m, product.n) > kLargestSide) {
        return 1;
    }
    const std::int64_t slices = product.k / std::max(kShortestSlice, tile_k);
    return std::bit_floor<unsigned>(std::clamp<std::int64_t>(slices, 1, kMostSlices));
}

/// Gives each task a core of its own, so that threads take the next one as they come free.
template <class Kernel>
void launch(const typename Kernel::Params& params, std::uint32_t slices, std::uint32_t threads) {
    std::uint32_t cores = 1;
    if (threads > 1) {
        const auto tile = Kernel::BlockMmad::TileFor(params.problemShape, CeilDiv(threads, slices));
        const Gemm::Block::GemmIdentityBlockSwizzle<> tiles(params.problemShape, tile);
        cores = tiles.GetCoreLoops() * slices;
    }
    Catlass::detail::OnHostCores(cores, threads, [&] { Kernel()(params); });
}

template <class BlockMmad>
void run(Product& product, int threads) {
    const GemmCoord shape(product.m, product.n, product.k);
    const auto layout = [](const Matrix& matrix, std::uint32_t rows, std::uint32_t columns) {
        return Strided(rows, columns, matrix.row_stride, matrix.column_stride);
    };
    const Strided of_a = layout(product[kA], shape.m(), shape.k());
    const Strided of_b = layout(product[kB], shape.k(), shape.n());

    if (const int slices = slices_of_k(product, BlockMmad::L1TileShape::K); slices > 1) {
        // `finish` takes the place of the kernel's ReduceAdd, and writes through any strides.
        using Scheduler = Gemm::Block::SplitkGemmIdentityBlockSwizzle<>;
        const std::int64_t plane = product.m * product.n;
        const auto workspace = std::make_unique_for_overwrite<std::uint8_t[]>(slices * plane * 4);
        launch<Gemm::Kernel::SplitkMatmul<BlockMmad, void, Scheduler, void>>(
            {shape, product[kA].data, of_a, product[kB].data, of_b, nullptr,
             Strided(shape.m(), shape.n()), workspace.get(), static_cast<std::uint32_t>(slices)},
            slices, threads);
        finish(product, {{workspace.get(), product.n, 1}, slices, plane}, threads);
        return;
    }

    // The kernel can start its sums from a bias that is a dense row, unless scales come first.
    const bool fuses_bias =
        !product.is_scaled() && product[kBias].row_stride == 0 && product[kBias].column_stride == 1;
    std::uint8_t* bias = fuses_bias ? std::exchange(product[kBias].data, nullptr) : nullptr;
    // Tasks that run together lie side by side, and so read the same rows of A.
    launch<Gemm::Kernel::MatmulBias<BlockMmad, void, Gemm::Block::GemmIdentityBlockSwizzle<>>>(
        {shape, product[kA].data, of_a, product[kB].data, of_b, product[kOut].data,
         layout(product[kOut], shape.m(), shape.n()), bias},
        1, threads);
    if (product.is_scaled() || product.has(kBias)) {
        finish(product, {product[kOut]}, threads);
    }
}

/// Whether there is nothing to prefetch: the operands are in the cache already, or so narrow that
/// the processor follows them by itself.
bool is_small(const Product& product) {
    if (product.m <= kVectorRows) {
        return product.n <= kNarrowColumns && product[kB].row_stride != 1;
    }
    const std::int64_t side_of_b = std::max(product.n, product.k);
    return side_of_b <= (product.m <= kSkinnyRows ? 256 : 32);
}

/// `kGroup` is the most elements of T that a processor packs into a word.
template <class T, std::uint32_t kGroup>
void run_best_policy(Product& product, int threads) {
    constexpr std::uint32_t kDepth = 512 * kGroup;
    if (is_small(product)) {
        run<Block<T, Gemm::MmadHostSmall, kSkinnyRows, 256, 256>>(product, threads);
    } else if (product.m <= kVectorRows) {
        run<Block<T, Gemm::MmadHostVector, kVectorRows, 4096, 4096>>(product, threads);
    } else if (product.m <= kSkinnyRows && product[kB].column_stride == 1) {
        run<Block<T, Gemm::MmadHostSkinny<>, kSkinnyRows, 2048, kDepth>>(product, threads);
    } else if (product.n <= kNarrowColumns && product[kA].column_stride == 1) {
        run<Block<T, Gemm::MmadHostPingpong<>, 3072, kNarrowColumns, 4 * kDepth>>(product, threads);
    } else {
        run<Block<T, Gemm::MmadHostPingpong<>, 3072, 512, kDepth>>(product, threads);
    }
}

/// The stride of a dimension of one element means nothing. This makes it say nothing too.
void normalise_strides(Matrix& matrix, std::int64_t rows, std::int64_t columns) {
    if (rows == 1) {
        matrix.row_stride = 0;
    }
    if (columns == 1) {
        matrix.column_stride = matrix.row_stride == 1 ? rows : 1;
    }
}

bool is_better_transposed(const Product& product) {
    const std::int64_t thin = std::min(product.m, product.n);
    const bool is_tall = product.n < product.m;
    // A few vectors must be the rows of A, unless that would make for very short dot products.
    if (thin <= kVectorRows) {
        constexpr int kShortestDotProduct = 32;
        return is_tall && (product.k >= kShortestDotProduct || product[kA].row_stride == 1);
    }
    // One operand dwarfs the other and C: put it on the side where it needs no transposition.
    constexpr int kThinSide = 128;
    constexpr int kLongSide = 512;
    if (thin <= kThinSide && std::min(std::max(product.m, product.n), product.k) >= kLongSide) {
        // Narrower types are converted on either side, and need enough columns to gain from this.
        const bool gains = product.element == ArrayElement::kFloat32 || thin > 32;
        return is_tall ? product[kA].row_stride == 1 : product[kB].row_stride == 1 && gains;
    }
    return product[kOut].column_stride != 1 && product[kOut].row_stride == 1;
}

}  // namespace

double work_of(const Product& product) {
    // In multiply-adds: what reading an element costs, and what is worth handing to a thread.
    constexpr double kElementCost = 8;
    constexpr double kThreadCost = 170'000;
    const double m = product.m;
    const double n = product.n;
    const double k = product.k;
    return (m * n * k + kElementCost * (m * k + k * n + m * n)) / kThreadCost;
}

int useful_threads(double work) {
    // Each further thread also makes the others slower to start and to join.
    return static_cast<int>(
        std::clamp<double>(std::min(work, 2 * std::sqrt(work)), 1, detail::host::kMaxThreads));
}

void multiply(Product product, int threads) {
    if (product.m == 0 || product.n == 0) {
        return;
    }
    SUNFLECK_ASSERT_THAT(std::max({product.m, product.n, product.k}), <=, kMaxExtent);
    if (is_better_transposed(product)) {
        product.transpose();
    }
    normalise_strides(product[kA], product.m, product.k);
    normalise_strides(product[kB], product.k, product.n);
    threads = threads > 1 ? std::min(useful_threads(work_of(product)), threads) : 1;
    switch (product.element) {
        case ArrayElement::kFloat32:
            return run_best_policy<float, 1>(product, threads);
        case ArrayElement::kBfloat16:
            return run_best_policy<bfloat16_t, 2>(product, threads);
        case ArrayElement::kFloat16:
            return run_best_policy<half, 1>(product, threads);
        case ArrayElement::kInt8:
            return run_best_policy<std::int8_t, 4>(product, threads);
        case ArrayElement::kInt32:
            SUNFLECK_ASSERT(!"a Request has no int32 operands");
    }
}

}  // namespace sunfleck::host_matmul
