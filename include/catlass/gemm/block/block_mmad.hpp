// BlockMmad for the Ascend core: which schedule and which buffers each policy stands for.
#pragma once

#include "catlass/gemm/block/block_mmad_async.hpp"
#include "catlass/gemm/block/block_mmad_pingpong.hpp"
#include "catlass/gemm/block/block_mmad_resident.hpp"
#include "catlass/gemm/dispatch_policy.hpp"
#include "catlass/gemm/tile/tile_copy.hpp"
#include "catlass/gemm/tile/tile_mmad.hpp"

namespace Catlass::detail {

template <template <class> class Block_, Buffering BUFFERING>
struct Recipe {
    template <class... Parameters>
    using Block = Block_<BlockTraits<BUFFERING, Parameters...>>;
};

/// Has a `Block` for the policies of this library only, so that users can specialise BlockMmad for
/// policies of their own.
template <class Policy>
struct RecipeOf {};

template <bool UF, uint32_t STAGES>
struct RecipeOf<Gemm::MmadAtlasA2Pingpong<UF, STAGES>>
    : Recipe<PingpongBlock, Buffering::Uniform(STAGES)> {};

template <bool UF>
struct RecipeOf<Gemm::MmadPingpong<Arch::AtlasA2, UF>>
    : Recipe<PingpongBlock, Buffering::Uniform(2)> {};

template <bool UF>
struct RecipeOf<Gemm::MmadAtlasA2PingpongBias<UF>> : Recipe<PingpongBlock, Buffering::Uniform(2)> {
};

template <uint32_t STAGES, bool UF, bool SK>
struct RecipeOf<Gemm::MmadAtlasA2Small<STAGES, UF, SK>>
    : Recipe<PingpongBlock, Buffering::Uniform(STAGES)> {};

template <bool UF, bool SK>
struct RecipeOf<Gemm::MmadAtlasA2Preload<UF, SK>> : Recipe<PreloadBlock, Buffering::Uniform(2)> {};

template <bool UF, bool SK>
struct RecipeOf<Gemm::MmadAtlasA2Streamk<UF, SK>> : Recipe<StreamkBlock, Buffering::Uniform(2)> {};

template <bool UF>
struct RecipeOf<Gemm::MmadAtlasA2FullLoadA<UF>>
    : Recipe<FullLoadABlock, Buffering{.l1A = 1, .l1B = 2, .l0A = 2, .l0B = 2, .wholeA = true}> {};

template <bool UF>
struct RecipeOf<Gemm::SparseMatmulMultiBlockOnKAxis<Arch::AtlasA2, UF>>
    : Recipe<SparseBlock, Buffering{.l1A = 2, .l1B = 2, .l0A = 2, .l0B = 2, .sparseB = true}> {};

template <uint32_t PRELOAD, uint32_t L1, uint32_t L0A, uint32_t L0B, uint32_t L0C, bool UF, bool SK>
struct RecipeOf<Gemm::MmadAtlasA2PreloadAsync<PRELOAD, L1, L0A, L0B, L0C, UF, SK>>
    : Recipe<AsyncBlock, Buffering{L1, L1, L0A, L0B, L0C}> {};

template <uint32_t PRELOAD, uint32_t L1, uint32_t L0A, uint32_t L0B, uint32_t L0C, bool UF, bool SK>
struct RecipeOf<Gemm::MmadAtlasA2PreloadAsyncWithCallback<PRELOAD, L1, L0A, L0B, L0C, UF, SK>>
    : Recipe<AsyncBlock, Buffering{L1, L1, L0A, L0B, L0C}> {};

template <uint32_t L1A, uint32_t L1B, uint32_t L0C, bool UF>
struct RecipeOf<Gemm::MmadAtlasA2SingleCoreSplitk<L1A, L1B, L0C, UF>>
    : Recipe<SingleCoreSplitkBlock, Buffering{L1A, L1B, 2, 2, L0C}> {};

template <class Policy, class... Parameters>
using BlockFor = typename RecipeOf<Policy>::template Block<Policy, Parameters...>;

}  // namespace Catlass::detail

namespace Catlass::Gemm::Block {

template <class Policy, class L1, class L0, class A, class B, class C, class Bias, class Copy,
          class Mmad>
struct BlockMmad<Policy, L1, L0, A, B, C, Bias, Copy, Mmad,
                 std::void_t<detail::BlockFor<Policy, L1, L0, A, B, C, Bias, Copy, Mmad>>>
    : detail::BlockFor<Policy, L1, L0, A, B, C, Bias, Copy, Mmad> {
    BlockMmad(Arch::Resource<typename Policy::ArchTag>& resource, uint32_t l1BufAddrStart = 0)
        : detail::BlockFor<Policy, L1, L0, A, B, C, Bias, Copy, Mmad>(resource, l1BufAddrStart) {}
};

}  // namespace Catlass::Gemm::Block
