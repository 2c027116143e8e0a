// Islands: cards, or pieces of one, that meet only over links. Ranks count on from island to
// island.
#pragma once

#include "komorebi/device/km_command.hpp"

#ifdef SUNFLECK_KM_ISLAND_STARTS
#include "sunfleck_device/kernel.h"
#endif

namespace km {

#ifdef SUNFLECK_KM_ISLAND_STARTS
namespace detail {

constexpr uint32_t kIslandStarts[] = {SUNFLECK_KM_ISLAND_STARTS};
constexpr uint8_t kHops[] = {SUNFLECK_KM_HOPS};

constexpr uint32_t first_rank(uint32_t island) { return kIslandStarts[island]; }

}  // namespace detail

constexpr uint32_t islands() { return sizeof detail::kIslandStarts / sizeof(uint32_t) - 1; }
inline uint32_t island() { return sunfleck::device::this_cpu().card; }
/// How many links lie on the way to that island.
inline uint32_t hops(uint32_t other) {
    return detail::kHops[island() * islands() + other % islands()];
}
#else
namespace detail {

constexpr uint32_t first_rank(uint32_t island) { return island == 0 ? 0 : 0xFFFF; }

}  // namespace detail

constexpr uint32_t islands() { return 1; }
constexpr uint32_t island() { return 0; }
constexpr uint32_t hops(uint32_t /*other*/) { return 0; }
#endif

constexpr uint32_t island_of(uint32_t rank) {
    uint32_t holder = 0;
    while (holder + 1 < islands() && rank >= detail::first_rank(holder + 1)) {
        ++holder;
    }
    return holder;
}

/// Whether that rank is on another island.
inline bool crosses(uint32_t rank) { return island_of(rank) != island(); }

namespace detail {

/// A rank's number on its own island.
constexpr uint32_t core_on_island(uint32_t rank) { return rank - first_rank(island_of(rank)); }

/// Those of `count` ranks from `first` that are on that island.
constexpr Partition ranks_on(uint32_t holder, uint32_t first, uint32_t count) {
    if constexpr (islands() == 1) {
        return {first, count};
    }
    const uint32_t start = first > first_rank(holder) ? first : first_rank(holder);
    const uint32_t end =
        first + count < first_rank(holder + 1) ? first + count : first_rank(holder + 1);
    return {start, end > start ? end - start : 0};
}

}  // namespace detail
}  // namespace km
