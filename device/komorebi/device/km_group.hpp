// Sets of cores that work together, and who sends to whom in a reduce.
#pragma once

#include "komorebi/device/km_command.hpp"
#include "komorebi/device/km_island.hpp"

namespace km {

/// `size` cores, `stride` apart from core `base`, of which the caller is number `rank`.
struct Group {
    uint32_t base;
    uint32_t stride;
    uint32_t size;
    uint32_t rank;

    /// The part of it on this island.
    Group local() const {
        const uint32_t before = count_below(detail::first_rank(island()));
        return {base + before * stride, stride,
                count_below(detail::first_rank(island() + 1)) - before, rank - before};
    }
    /// The first core of part `part`, counting the parts that are not empty.
    uint32_t leader(uint32_t part) const {
        uint32_t core = base;
        for (; part != 0; --part) {
            core = base + count_below(detail::first_rank(island_of(core) + 1)) * stride;
        }
        return core;
    }
    /// The parts' first cores: `size` of them, among which the caller is number `rank`. For any
    /// other core that is `size`.
    Group leaders() const {
        uint32_t parts = 0;
        uint32_t own = ~0U;
        for (uint32_t holder = 0; holder < islands(); ++holder) {
            const uint32_t before = count_below(detail::first_rank(holder));
            if (before != count_below(detail::first_rank(holder + 1))) {
                own = before == rank ? parts : own;
                ++parts;
            }
        }
        return {base, 0, parts, own < parts ? own : parts};
    }
    /// How many of its cores have a number below `core`.
    uint32_t count_below(uint32_t core) const {
        const uint32_t below = core <= base  ? 0
                               : stride == 0 ? size
                                             : (core - base + stride - 1) / stride;
        return below < size ? below : size;
    }
};

constexpr Group group_of(const km_command_t& command, uint32_t me) {
    return {first(command), 1, count(command), me - first(command)};
}

constexpr uint32_t core_of(const Group& group, uint32_t rank) {
    return group.base + rank * group.stride;
}

/// The cores of the command whose index in it differs from the caller's only in one digit: the one
/// of weight `stride`, in base `radix`.
constexpr Group digit_group(const km_command_t& command, uint32_t me, uint32_t stride,
                            uint32_t radix) {
    const uint32_t index = me - first(command);
    const uint32_t digit = index / stride % radix;
    const uint32_t low = index - digit * stride;
    const uint32_t present = (count(command) - low + stride - 1) / stride;
    return {first(command) + low, stride, present < radix ? present : radix, digit};
}

/// A circular buffer that other cores write into, cut into slots of `per` pages.
struct Arrival {
    uint32_t cb;
    uint32_t pages;
    uint32_t per = 1;
};

constexpr uint32_t arrival_slots(const Arrival& arrival) {
    return arrival.per == 0 ? 0 : arrival.pages / arrival.per;
}

constexpr uint32_t slot_page(const Arrival& arrival, uint32_t slot) { return slot * arrival.per; }

/// Every rank sends to rank 0.
constexpr uint32_t kReduceOwner = 0;
/// In round k, the ranks whose lowest set bit is k send to the rank without that bit.
constexpr uint32_t kReduceTree = 1;
constexpr uint32_t kTreeRounds = 7;

/// Where a rank sends its part. `to` is a core, not a rank; the root sends nothing.
struct ReduceStep {
    bool root;
    uint32_t to;
    uint32_t port;
    uint32_t slot;
};

constexpr ReduceStep reduce_send(const Group& group, uint32_t form) {
    if (group.rank == 0) {
        return {true, group.base, 0, 0};
    }
    if (form == kReduceOwner) {
        return {false, group.base, 0, group.rank - 1};
    }
    const auto round = static_cast<uint32_t>(__builtin_ctz(group.rank));
    return {false, core_of(group, group.rank - (1U << round)), round, round};
}

/// How many parts this rank receives on `port`.
constexpr uint32_t reduce_wants(const Group& group, uint32_t form, uint32_t port) {
    if (form == kReduceOwner) {
        return group.rank == 0 && port == 0 && group.size != 0 ? group.size - 1 : 0;
    }
    return port < kTreeRounds && group.rank % (2U << port) == 0 &&
                   group.rank + (1U << port) < group.size
               ? 1
               : 0;
}

/// Whether that rank of a tree of `size` waits for a part on port `round`.
constexpr bool tree_receives(uint32_t rank, uint32_t size, uint32_t round) {
    return reduce_wants({0, 1, size, rank}, kReduceTree, round) != 0;
}

/// Keeps a reduce to this island's part of its group.
struct Local {};
inline constexpr Local local{};

/// How many slots the arrival buffer needs.
constexpr uint32_t reduce_slots(const Group& group, uint32_t form) {
    if (group.size < 2) {
        return 0;
    }
    return form == kReduceOwner ? group.size - 1 : 32 - __builtin_clz(group.size - 1);
}

}  // namespace km
