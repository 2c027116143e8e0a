#include "ascend/chip/global_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ascend/chip/hardware.hpp"

namespace sunfleck::ascend {
namespace {

uintptr_t begin_of(const Allocation& allocation) {
    return reinterpret_cast<uintptr_t>(allocation.data);
}
uintptr_t end_of(const Allocation& allocation) { return begin_of(allocation) + allocation.bytes; }

}  // namespace

std::string Allocation::describe(const check::Footprint& at) const {
    return fmt::format("{} of {} ({} bytes)", ascend::describe(Space::kGm, at), name, bytes);
}

void mark_unwritten(std::byte* data, size_t bytes) {
    for (size_t at = 0; at + sizeof kUnwrittenPattern <= bytes; at += sizeof kUnwrittenPattern) {
        std::memcpy(data + at, &kUnwrittenPattern, sizeof kUnwrittenPattern);
    }
}

GlobalMemory::GlobalMemory(std::vector<Allocation> allocations)
    : allocations_(std::move(allocations)) {
    std::stable_sort(allocations_.begin(), allocations_.end(),
                     [](const auto& a, const auto& b) { return begin_of(a) < begin_of(b); });
    for (size_t index = 0, best = 0; index < allocations_.size(); ++index) {
        best = end_of(allocations_[index]) > end_of(allocations_[best]) ? index : best;
        furthest_.push_back(best);
    }
}

const Allocation* GlobalMemory::find(uintptr_t address) const {
    const auto after = std::partition_point(allocations_.begin(), allocations_.end(),
                                            [&](const auto& a) { return begin_of(a) <= address; });
    if (after == allocations_.begin()) {
        return nullptr;
    }
    const Allocation& best = allocations_[furthest_[after - allocations_.begin() - 1]];
    return address < end_of(best) ? &best : nullptr;
}

}  // namespace sunfleck::ascend
