#pragma once

#include <algorithm>
#include <deque>

#include "host/card_time.hpp"

namespace sunfleck::detail {

/// What is on its way to an X280 core. Its sender may be ahead, so it counts only from its time on.
template <class Item>
class TimedQueue {
public:
    void push(Cycles time, Item item) {
        entries_.emplace(std::ranges::upper_bound(entries_, time, {}, &Entry::first), time,
                         std::move(item));
    }
    Cycles next_time() const { return entries_.empty() ? kNever : entries_.front().first; }
    const Item& front() const { return entries_.front().second; }
    void pop() { entries_.pop_front(); }
    size_t size() const { return entries_.size(); }
    template <class Test>
    void erase_if(Test test) {
        std::erase_if(entries_, [&](const Entry& entry) { return test(entry.second); });
    }

private:
    using Entry = std::pair<Cycles, Item>;
    std::deque<Entry> entries_;
};

}  // namespace sunfleck::detail
