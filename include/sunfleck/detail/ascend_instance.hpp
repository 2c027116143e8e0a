// What a generated Block MMAD instance is made from. Internal.
#pragma once

#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/kernel/batched_matmul.hpp"
#include "catlass/gemm/kernel/grouped_matmul_slice_m.hpp"
#include "catlass/gemm/kernel/quant_matmul_multistage_workspace.hpp"
#include "catlass/gemm/kernel/sparse_matmul.hpp"
#include "catlass/gemm/kernel/splitk_matmul.hpp"
#include "catlass/gemm/kernel/streamk_matmul.hpp"
#include "sunfleck/detail/ascend_call.hpp"

namespace sunfleck::ascend::detail {

/// `Out` is the element of the result, which the Block's C is only if the cube cores write it.
template <KernelKind kKind, class Block, class Out, uint32_t kBand, uint32_t kDirection>
class InstanceOf {
public:
    static constexpr Instance make() {
        constexpr bool kUsesVectorCores = kKind == KernelKind::kSplitK ||
                                          kKind == KernelKind::kStreamK ||
                                          kKind == KernelKind::kScaled;
        return {[](const Call& call) { return workspace_bytes(bind(call)); }, &run<AscendC::AIC>,
                kUsesVectorCores ? &run<AscendC::AIV> : nullptr, nullptr};
    }

private:
    template <class Kernel>
    struct Bound {
        typename Kernel::Arguments arguments;
    };

    static auto bind(const Call& c) {
        using namespace Catlass;
        using namespace Catlass::Gemm::Kernel;
        using Sum = typename Block::ElementAccumulator;
        using Swizzle = Gemm::Block::GemmIdentityBlockSwizzle<kBand, kDirection>;
        using Reduce = ReduceAdd<Arch::AtlasA2, Sum, Out>;
        const GemmCoord shape{c.m, c.n, c.k};
        if constexpr (kKind == KernelKind::kBatched) {
            return Bound<BatchedMatmul<Block, void, Swizzle>>{
                {c.count, shape, c.a.data, c.b.data, c.c, c.bias}};
        } else if constexpr (kKind == KernelKind::kGrouped) {
            return Bound<GroupedMatmulSliceM<Block, void, Swizzle, int64_t>>{
                {shape, c.count, c.group_ends, c.a.data, c.b.data, c.c, c.bias}};
        } else if constexpr (kKind == KernelKind::kSplitK) {
            using Slices = Gemm::Block::SplitkGemmIdentityBlockSwizzle<kBand, kDirection>;
            return Bound<SplitkMatmul<Block, void, Slices, Reduce>>{
                {shape, c.cores, sizeof(Sum), c.a.data, c.b.data, c.c, c.bias}};
        } else if constexpr (kKind == KernelKind::kStreamK) {
            using Runs = Gemm::Block::StreamkGemmIdentityBlockSwizzle<kBand, kDirection>;
            return Bound<StreamkMatmul<Block, void, Runs, Reduce>>{
                {shape, c.cores, c.a.data, c.b.data, c.c, c.bias}};
        } else if constexpr (kKind == KernelKind::kScaled) {
            using Scale = Gemm::GemmType<float, layout::VectorLayout>;
            using Dequant = Epilogue::Block::PerTokenDequant<Arch::AtlasA2, Scale, Scale,
                                                             Gemm::GemmType<Out, layout::RowMajor>>;
            return Bound<QuantMatmulMultiStageWorkspace<Block, Dequant, Swizzle, 2>>{
                {shape, c.cores, c.a.data, c.b.data, c.scale, c.per_token_scale, c.c, c.bias}};
        } else {
            return Bound<SparseMatmul<Block, void, Swizzle>>{
                {shape, c.a.data, c.b.data, c.c, c.index, c.bias}};
        }
    }

    template <class Kernel>
    static size_t workspace_bytes(const Bound<Kernel>& bound) {
        return Kernel::GetWorkspaceSize(bound.arguments);
    }

    template <class Layout>
    static void set_leading(Layout& layout, int64_t leading) {
        if constexpr (Layout::RANK == 2) {
            layout = Layout(layout.shape(0), layout.shape(1), leading);
        }
    }

    template <int32_t kCoreType, class Kernel>
    static void run_kernel(const Bound<Kernel>& bound, const Call& call) {
        auto params = Kernel::ToUnderlyingArguments(bound.arguments, call.workspace);
        set_leading(params.layoutA, call.a.leading);
        set_leading(params.layoutB, call.b.leading);
        if constexpr (kKind == KernelKind::kBatched) {
            params.strideA = call.a.step;
            params.strideB = call.b.step;
        } else if constexpr (kKind == KernelKind::kGrouped) {
            params.groupStride = call.b.step;
        }
        Kernel().template operator()<kCoreType>(params);
    }

    template <int32_t kCoreType>
    static void run(const void* argument) {
        const Call& call = *static_cast<const Call*>(argument);
        run_kernel<kCoreType>(bind(call), call);
    }
};

}  // namespace sunfleck::ascend::detail
