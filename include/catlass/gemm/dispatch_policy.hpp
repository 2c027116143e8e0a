// Policies: tags that choose how a BlockMmad orders its work. docs/block-mmad.md gives each call.
//
// ENABLE_UNIT_FLAG lets the store follow the last Mmad fractal by fractal; it is not for int8.
// ENABLE_SHUFFLE_K starts each core at another K tile, so that the cores read different addresses.
#pragma once

#include "catlass/arch/arch.hpp"

namespace Catlass::Gemm {

template <class ArchTag_, bool ASYNC_>
struct MmadBase {
    using ArchTag = ArchTag_;
    /// Whether a call may return with its block unfinished.
    static constexpr bool ASYNC = ASYNC_;
};
using MmadAtlasA2 = MmadBase<Arch::AtlasA2, false>;
using MmadAtlasA2Async = MmadBase<Arch::AtlasA2, true>;

}  // namespace Catlass::Gemm

namespace Catlass::detail {

/// A policy with the same number of stages in L1, L0A and L0B.
template <class ArchTag, uint32_t STAGES_, bool UNIT_FLAG, bool SHUFFLE_K = false>
struct StagedPolicy : Gemm::MmadBase<ArchTag, false> {
    static constexpr uint32_t STAGES = STAGES_;
    static constexpr bool ENABLE_UNIT_FLAG = UNIT_FLAG;
    static constexpr bool ENABLE_SHUFFLE_K = SHUFFLE_K;
};

}  // namespace Catlass::detail

namespace Catlass::Gemm {

/// Loads the next K tile while it multiplies this one. Nothing is fetched ahead across calls.
template <bool ENABLE_UNIT_FLAG = false, uint32_t STAGES = 2>
struct MmadAtlasA2Pingpong : detail::StagedPolicy<Arch::AtlasA2, STAGES, ENABLE_UNIT_FLAG> {};

/// Ping-pong on any architecture.
template <class ArchTag, bool ENABLE_UNIT_FLAG = false>
struct MmadPingpong : detail::StagedPolicy<ArchTag, 2, ENABLE_UNIT_FLAG> {};

/// Ping-pong whose call takes a row vector to add.
template <bool ENABLE_UNIT_FLAG = false>
struct MmadAtlasA2PingpongBias : detail::StagedPolicy<Arch::AtlasA2, 2, ENABLE_UNIT_FLAG> {};

/// During its last K tile a block fetches the first K tile of the next block.
template <bool ENABLE_UNIT_FLAG = false, bool ENABLE_SHUFFLE_K = false>
struct MmadAtlasA2Preload
    : detail::StagedPolicy<Arch::AtlasA2, 2, ENABLE_UNIT_FLAG, ENABLE_SHUFFLE_K> {};

/// Preload that can store a partial sum to a workspace instead of C.
template <bool ENABLE_UNIT_FLAG = false, bool ENABLE_SHUFFLE_K = false>
struct MmadAtlasA2Streamk
    : detail::StagedPolicy<Arch::AtlasA2, 2, ENABLE_UNIT_FLAG, ENABLE_SHUFFLE_K> {};

/// A strip of A with all of K stays in one half of L1.
template <bool ENABLE_UNIT_FLAG = false>
struct MmadAtlasA2FullLoadA : detail::StagedPolicy<Arch::AtlasA2, 2, ENABLE_UNIT_FLAG> {};

/// For problems of one K tile and one block a core, where one stage leaves room for a larger tile.
template <uint32_t STAGES, bool ENABLE_UNIT_FLAG = false, bool ENABLE_SHUFFLE_K = false>
struct MmadAtlasA2Small
    : detail::StagedPolicy<Arch::AtlasA2, STAGES, ENABLE_UNIT_FLAG, ENABLE_SHUFFLE_K> {};

/// int8 with a column-major B that keeps two of every four values along K.
template <class ArchTag, bool ENABLE_UNIT_FLAG = false>
struct SparseMatmulMultiBlockOnKAxis : detail::StagedPolicy<ArchTag, 2, ENABLE_UNIT_FLAG> {};

/// Multiplication trails loading by PRELOAD_STAGES K tiles, across calls.
template <uint32_t PRELOAD_STAGES_, uint32_t L1_STAGES_, uint32_t L0A_STAGES_, uint32_t L0B_STAGES_,
          uint32_t L0C_STAGES_, bool ENABLE_UNIT_FLAG_, bool ENABLE_SHUFFLE_K_>
struct MmadAtlasA2PreloadAsync : MmadAtlasA2Async {
    static constexpr uint32_t PRELOAD_STAGES = PRELOAD_STAGES_;
    static constexpr uint32_t L1_STAGES = L1_STAGES_;
    static constexpr uint32_t L0A_STAGES = L0A_STAGES_;
    static constexpr uint32_t L0B_STAGES = L0B_STAGES_;
    static constexpr uint32_t L0C_STAGES = L0C_STAGES_;
    static constexpr bool ENABLE_UNIT_FLAG = ENABLE_UNIT_FLAG_;
    static constexpr bool ENABLE_SHUFFLE_K = ENABLE_SHUFFLE_K_;
};

/// PreloadAsync that calls back just before and just after it issues a block's store.
template <uint32_t PRELOAD_STAGES, uint32_t L1_STAGES, uint32_t L0A_STAGES, uint32_t L0B_STAGES,
          uint32_t L0C_STAGES, bool ENABLE_UNIT_FLAG, bool ENABLE_SHUFFLE_K>
struct MmadAtlasA2PreloadAsyncWithCallback
    : MmadAtlasA2PreloadAsync<PRELOAD_STAGES, L1_STAGES, L0A_STAGES, L0B_STAGES, L0C_STAGES,
                              ENABLE_UNIT_FLAG, ENABLE_SHUFFLE_K> {};

/// One K tile a call. An operand stays in L1 over several tiles of C, which is summed in GM.
template <uint32_t L1A_STAGES_, uint32_t L1B_STAGES_, uint32_t L0C_STAGES_,
          bool ENABLE_UNIT_FLAG_ = false>
struct MmadAtlasA2SingleCoreSplitk : detail::StagedPolicy<Arch::AtlasA2, 2, ENABLE_UNIT_FLAG_> {
    static constexpr uint32_t L1A_STAGES = L1A_STAGES_;
    static constexpr uint32_t L1B_STAGES = L1B_STAGES_;
    static constexpr uint32_t L0C_STAGES = L0C_STAGES_;
};

}  // namespace Catlass::Gemm
