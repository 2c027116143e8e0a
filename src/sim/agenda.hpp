// A queue of numbered items by (time, order), in constant time for those in the near future.
#pragma once

#include <array>
#include <bit>
#include <queue>
#include <tuple>
#include <vector>

#include "base/assert.hpp"
#include "sim/clock.hpp"

namespace sunfleck::sim {

/// A wheel with one slot for each of the next kSpan cycles, and a heap for every other time. Items
/// are small numbers that the caller chooses; each is in the agenda at most once.
class Agenda {
public:
    struct Entry {
        Cycles time;
        uint32_t order;
        uint32_t item;

        friend bool operator>(const Entry& a, const Entry& b) {
            return std::tie(a.time, a.order) > std::tie(b.time, b.order);
        }
    };

    Agenda() { heads_.fill(kNone); }

    [[gnu::always_inline]] void push(const Entry& entry) {
        if (entry.time - start_ >= kSpan) [[unlikely]] {
            return push_outlier(entry);
        }
        if (entry.item >= links_.size()) [[unlikely]] {
            make_room_for(entry.item);
        }
        SUNFLECK_DEBUG_ASSERT_THAT(entry.item, !=, kNone);
        const size_t slot = entry.time % kSpan;
        uint32_t* place = &heads_[slot];
        while (*place != kNone && links_[*place].order <= entry.order) {
            place = &links_[*place].next;
        }
        links_[entry.item] = {entry.order, *place};
        *place = entry.item;
        occupied_[slot / 64] |= uint64_t{1} << slot % 64;
        first_ = std::min(first_, entry.time);
    }

    Cycles next_time() const {
        return outliers_.empty() ? first_ : std::min(first_, outliers_.top().time);
    }

    /// Takes out the first entry. The agenda must not be empty.
    [[gnu::always_inline]] Entry pop() {
        SUNFLECK_DEBUG_ASSERT(next_time() != kNever);
        const size_t slot = first_ % kSpan;
        const uint32_t item = heads_[slot];
        const Entry first{first_, first_ == kNever ? 0 : links_[item].order, item};
        if (!outliers_.empty() && first > outliers_.top()) {
            return pop_outlier();
        }
        heads_[slot] = links_[item].next;
        if (heads_[slot] == kNone) {
            occupied_[slot / 64] &= ~(uint64_t{1} << slot % 64);
            first_ = first_from(first_);
        }
        return first;
    }

    /// Says where the near future is. Nothing in the agenda may be earlier than `time`.
    void turn_to(Cycles time) { start_ = std::max(start_, time - std::min(time, kSpan / 4)); }

private:
    static constexpr Cycles kSpan = 4096;
    static constexpr uint32_t kNone = ~uint32_t{0};

    struct Link {
        uint32_t order;
        uint32_t next;
    };

    [[gnu::noinline]] void make_room_for(uint32_t item) { links_.resize(2 * item + 1); }
    [[gnu::noinline]] void push_outlier(const Entry& entry) { outliers_.push(entry); }
    [[gnu::noinline]] Entry pop_outlier() {
        const Entry outlier = outliers_.top();
        outliers_.pop();
        return outlier;
    }

    Cycles first_from(Cycles time) const {
        for (const Cycles end = start_ + kSpan; time < end; time += 64 - time % 64) {
            if (const uint64_t bits = occupied_[time % kSpan / 64] >> time % 64) {
                return time + std::countr_zero(bits);
            }
        }
        return kNever;
    }

    Cycles start_ = 0;
    Cycles first_ = kNever;
    std::array<uint64_t, kSpan / 64> occupied_{};
    std::array<uint32_t, kSpan> heads_;
    std::vector<Link> links_;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> outliers_;
};

}  // namespace sunfleck::sim
