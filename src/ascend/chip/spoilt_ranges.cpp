#include "ascend/chip/spoilt_ranges.hpp"

#include <algorithm>

namespace sunfleck::ascend {

void SpoiltRanges::add(const Range& range) {
    const std::lock_guard lock(mutex_);
    remove_locked(range.begin, range.end);
    by_end_[range.end] = range;
    any_ = true;
}

void SpoiltRanges::open_gap(uint64_t& word, int64_t offset, uint64_t whole, uint64_t gap) {
    const std::atomic_ref shared(word);
    if (shared.load() != whole) {
        return;
    }
    const std::lock_guard lock(mutex_);
    if (shared.load() == whole) {
        const int64_t end = offset + static_cast<int64_t>(sizeof word);
        remove_locked(offset, end);
        by_end_[end] = {offset, end, nullptr};
        any_ = true;
        // Last, so that whoever sees the word changed also finds the range.
        shared.store(gap);
    }
}

void SpoiltRanges::remove(int64_t begin, int64_t end) {
    if (!empty()) {
        const std::lock_guard lock(mutex_);
        remove_locked(begin, end);
        any_ = !by_end_.empty();
    }
}

void SpoiltRanges::remove_locked(int64_t begin, int64_t end) {
    for (auto next = by_end_.upper_bound(begin);
         next != by_end_.end() && next->second.begin < end;) {
        Range& range = next->second;
        if (range.begin < begin) {
            by_end_[begin] = {range.begin, begin, range.finding};
        }
        if (range.end > end) {
            range.begin = end;
            return;
        }
        next = by_end_.erase(next);
    }
}

std::vector<SpoiltRanges::Range> SpoiltRanges::within(int64_t begin, int64_t end) const {
    std::vector<Range> found;
    if (!empty()) {
        const std::lock_guard lock(mutex_);
        for (auto next = by_end_.upper_bound(begin);
             next != by_end_.end() && next->second.begin < end; ++next) {
            const Range& range = next->second;
            found.push_back(
                {std::max(range.begin, begin), std::min(range.end, end), range.finding});
        }
    }
    return found;
}

}  // namespace sunfleck::ascend
