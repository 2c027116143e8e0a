#pragma once

#include <algorithm>
#include <vector>

#include "base/assert.hpp"
#include "base/prefetch.hpp"
#include "blackhole/noc/transfer.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::blackhole {

/// What the networks have for each L1Tile, written between rounds and read by the workers in the
/// next. One array for all tiles keeps the serial step off the tiles' own cache lines.
class Deliveries {
public:
    explicit Deliveries(unsigned tiles) : first_(tiles, kNone), last_(tiles) {}
    /// Before the first `post`. It numbers the tiles as they number themselves.
    void wake_tiles_in(sim::Simulation& simulation) { simulation_ = &simulation; }

    /// Returns the delivery's number. Inlined, the delivery is built in its place: a copy of fields
    /// that have only just been stored stalls the host.
    [[gnu::always_inline]] uint32_t post(unsigned tile, const Delivery& delivery) {
        SUNFLECK_DEBUG_ASSERT_THAT(tile, <, first_.size());
        const auto number = static_cast<uint32_t>(entries_.size());
        entries_.emplace_back().delivery = delivery;
        (first_[tile] == kNone ? first_[tile] : entries_[last_[tile]].next) = number;
        last_[tile] = number;
        first_landing_ = std::min(first_landing_, delivery.time);
        simulation_->include(tile);
        simulation_->schedule(tile, delivery.due());
        return number;
    }

    Delivery& operator[](uint32_t number) { return entries_[number].delivery; }

    template <class Visit>
    void for_each(unsigned tile, Visit visit) const {
        for (uint32_t number = first_[tile]; number != kNone; number = entries_[number].next) {
            visit(entries_[number].delivery);
        }
    }

    /// The earliest time of a landing or an acknowledgement among them.
    Cycles first_landing() const { return first_landing_; }
    /// For a worker at the start of a round: these lines are all in another CPU's cache.
    void prefetch() const {
        base::prefetch(first_.data(), first_.size() * sizeof first_[0]);
        base::prefetch(entries_.data(), std::min<size_t>(entries_.size(), 128) * sizeof(Entry));
    }

    bool empty() const { return entries_.empty(); }

    void clear() {
        if (!entries_.empty()) {
            entries_.clear();
            first_landing_ = kNever;
            std::fill(first_.begin(), first_.end(), kNone);
        }
    }

private:
    static constexpr uint32_t kNone = ~uint32_t{0};

    struct Entry {
        Delivery delivery;
        uint32_t next = kNone;
    };

    sim::Simulation* simulation_ = nullptr;
    std::vector<Entry> entries_;
    std::vector<uint32_t> first_;
    std::vector<uint32_t> last_;
    Cycles first_landing_ = kNever;
};

}  // namespace sunfleck::blackhole
