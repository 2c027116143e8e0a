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

/// It is NaN too, but shares no byte with kUnwrittenPattern, so no short store can restore that.
constexpr uint64_t kGapPattern = 0x7FD5'FFB7'7FCB'FFE9;

std::byte gap_byte(int64_t offset) {
    return static_cast<std::byte>(kGapPattern >> offset % kPatternBytes * 8);
}

void mark_gap(const Allocation& allocation, int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; ++at) {
        allocation.data[at] = gap_byte(at);
    }
    if (begin < end) {
        allocation.spoilt->add({begin, end, nullptr});
    }
}

}  // namespace

std::string Allocation::describe(const check::Footprint& at) const {
    return fmt::format("{} of {} ({} bytes)", ascend::describe(Space::kGm, at), name, bytes);
}

void mark_unwritten(std::byte* data, size_t bytes) {
    for (size_t at = 0; at + sizeof kUnwrittenPattern <= bytes; at += sizeof kUnwrittenPattern) {
        std::memcpy(data + at, &kUnwrittenPattern, sizeof kUnwrittenPattern);
    }
}

void mark_unwritten(const Allocation& allocation, int64_t begin, int64_t end) {
    const int64_t first_word = std::min(round_up(begin, kPatternBytes), end);
    const int64_t past_words = std::max(end - end % kPatternBytes, first_word);
    mark_gap(allocation, begin, first_word);
    mark_unwritten(allocation.data + first_word, past_words - first_word);
    mark_gap(allocation, past_words, end);
}

void prepare_store(const Allocation& allocation, int64_t begin, int64_t end) {
    if (!allocation.spoilt) {
        return;
    }
    for (const int64_t edge : {begin, end}) {
        const int64_t word = edge - edge % kPatternBytes;
        if (allocation.maybe_unwritten && word != edge &&
            word + kPatternBytes <= allocation.bytes) {
            allocation.spoilt->open_gap(*reinterpret_cast<uint64_t*>(allocation.data + word), word,
                                        kUnwrittenPattern, kGapPattern);
        }
    }
    allocation.spoilt->remove(begin, end);
}

std::vector<SpoiltRanges::Range> flaws_within(const Allocation& allocation, int64_t begin,
                                              int64_t end) {
    if (!allocation.spoilt) {
        return {};
    }
    std::vector<SpoiltRanges::Range> flaws = allocation.spoilt->within(begin, end);
    std::erase_if(flaws, [&](const SpoiltRanges::Range& range) {
        bool is_overwritten = false;
        for (int64_t at = range.begin; !range.finding && at < range.end; ++at) {
            is_overwritten = is_overwritten || allocation.data[at] != gap_byte(at);
        }
        return is_overwritten;
    });
    return flaws;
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
