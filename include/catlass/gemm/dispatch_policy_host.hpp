// The host's policies. They differ in what they keep in which cache, and so in the shapes that they
// suit. With two stages the next tile is prefetched while the current one is multiplied.
#pragma once

#include "catlass/arch/host.hpp"

namespace Catlass::detail {

template <uint32_t STAGES_>
struct MmadHost {
    static_assert(STAGES_ == 1 || STAGES_ == 2, "a host policy has 1 or 2 stages");
    using ArchTag = Arch::Host;
    static constexpr bool ASYNC = false;
    static constexpr uint32_t STAGES = STAGES_;
};

}  // namespace Catlass::detail

namespace Catlass::Gemm {

/// For any shape. B's tile is packed into the level-2 cache and A passes by in strips.
template <uint32_t STAGES = 2>
struct MmadHostPingpong : Catlass::detail::MmadHost<STAGES> {};

/// For up to a few hundred rows. A's tile stays, and B passes through the level-1 cache in panels.
template <uint32_t STAGES = 2>
struct MmadHostSkinny : Catlass::detail::MmadHost<STAGES> {};

/// For operands that are in the cache already.
using MmadHostSmall = MmadHostSkinny<1>;

/// For up to four rows. B is converted in registers and never stored.
struct MmadHostVector : Catlass::detail::MmadHost<1> {};

}  // namespace Catlass::Gemm
