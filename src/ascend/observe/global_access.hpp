// An access to GM, as the checks between cores remember it.
#pragma once

#include <functional>
#include <string>

#include "ascend/chip/observer.hpp"

namespace sunfleck::ascend {

struct GlobalAccess {
    enum class Use : uint8_t { kRead, kWrite, kAdd };

    const Allocation* allocation;  ///< null for a clean of the whole cache
    check::Footprint at;
    Label label;
    uint32_t step;
    uint8_t core;
    uint8_t pipe;
    Use use;
    CacheUse cache_use;
    Content content;
    uint32_t block;
    bool has_sister;

    bool is_poll() const {
        return use == Use::kRead && is_any(cache_use, CacheUse::kDirect, CacheUse::kRefill);
    }
    bool is_cached() const {
        return pipe == PIPE_S && is_any(cache_use, CacheUse::kCached, CacheUse::kRefill);
    }
    /// "MTE2", or "MTE2 of vector core 1".
    std::string actor() const;
    report::Site site(const std::string& action) const { return site_of(actor(), action, label); }
};

/// Whether the access in hand is sure to come after an earlier one.
using Follows = std::function<bool(const GlobalAccess& earlier)>;

}  // namespace sunfleck::ascend
