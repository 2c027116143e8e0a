#pragma once

#include <array>
#include <vector>

#include "blackhole/noc/transfer.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::blackhole {

/// What the network has for each core, written between rounds and read by the workers in the next.
/// One array for all cores keeps the serial step off the cores' own cache lines.
class Deliveries {
public:
    Deliveries(engine::Simulation& simulation, unsigned cores)
        : simulation_(simulation), first_(cores, kNone), last_(cores) {}

    /// Returns the delivery's number. Inlined, the delivery is built in its place: a copy of fields
    /// that have only just been stored stalls the host.
    [[gnu::always_inline]] uint32_t post(unsigned core, const Delivery& delivery) {
        const auto number = static_cast<uint32_t>(entries_.size());
        entries_.emplace_back().delivery = delivery;
        (first_[core] == kNone ? first_[core] : entries_[last_[core]].next) = number;
        last_[core] = number;
        first_landing_ = std::min(first_landing_, delivery.time);
        simulation_.include(core);
        simulation_.schedule(core, delivery.kind < Delivery::Kind::kWriteSent
                                       ? delivery.time
                                       : delivery.time - delivery.value);
        return number;
    }

    Delivery& operator[](uint32_t number) { return entries_[number].delivery; }

    template <class Visit>
    void for_each(unsigned core, Visit visit) const {
        for (uint32_t number = first_[core]; number != kNone; number = entries_[number].next) {
            visit(entries_[number].delivery);
        }
    }

    /// The earliest time of a landing or an acknowledgement among them.
    Cycles first_landing() const { return first_landing_; }
    /// For a worker at the start of a round: these lines are all in another CPU's cache.
    void prefetch() const {
        for (size_t core = 0; core < first_.size(); core += 16) {
            __builtin_prefetch(&first_[core]);
        }
        for (size_t number = 0; number < std::min<size_t>(entries_.size(), 128); ++number) {
            __builtin_prefetch(&entries_[number]);
        }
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

    engine::Simulation& simulation_;
    std::vector<Entry> entries_;
    std::vector<uint32_t> first_;
    std::vector<uint32_t> last_;
    Cycles first_landing_ = kNever;
};

}  // namespace sunfleck::blackhole
