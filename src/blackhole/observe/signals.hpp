// What has lately been written to each core's L1, and the critical path that led to it. That tells
// who has ended a wait for a word.
//
// A core's part is used by that core's worker, or between rounds.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "blackhole/chip/topology.hpp"
#include "blackhole/noc/transfer.hpp"
#include "report/critical_path.hpp"

namespace sunfleck::blackhole {

class Signals {
public:
    struct Signal {
        Cycles time = 0;
        uint32_t address = 0;
        uint32_t bytes = 0;
        /// Who gave it: a CPU of the same core, or else whoever is at the end of `path`.
        const profile::PathTracker* sibling = nullptr;
        std::optional<profile::Path> path;
        bool is_from_dispatcher = false;
    };

    explicit Signals(const CardMap& card) : card_(card), cores_(card.grid.cores()) {}

    // A packet's way. Only those that write to a core of this card, or to a dispatcher, count.
    void add_issue(const Request& request, const profile::PathTracker& sender);
    void add_departure(const Request& request, Cycles arrival);
    void add_landing(TileId tile, const Delivery& delivery);
    void add_store(unsigned core, const profile::PathTracker& sibling, Cycles time,
                   uint32_t address);
    /// Of pages, which a poll may be waiting for.
    void add_hand_over(unsigned core, const profile::PathTracker& sibling, Cycles time) {
        cores_[core].hand_over.time = time;
        cores_[core].hand_over.sibling = &sibling;
    }

    /// The one that has ended a wait from `start` to `end`, for the word at `address` if that is
    /// known. Null if there is none, as after a time limit.
    const Signal* ending(unsigned core, Cycles start, Cycles end,
                         std::optional<uint32_t> address) const;

private:
    template <class Item, size_t kSize>
    class Latest {
    public:
        void add(Item item) { items_[next_++ % kSize] = std::move(item); }
        /// The newest that passes the test, or null.
        template <class Test>
        const Item* find(Test test) const {
            for (size_t age = 1; age <= kSize && age <= next_; ++age) {
                if (const Item& item = items_[(next_ - age) % kSize]; test(item)) {
                    return &item;
                }
            }
            return nullptr;
        }

    private:
        std::array<Item, kSize> items_{};
        size_t next_ = 0;
    };
    struct Flight {
        TileId sender;
        uint8_t cpu;
        /// Until it departs, its serial number; then its address at the target.
        uint32_t mark;
        std::optional<profile::Path> path;
    };
    struct CoreSignals {
        Signal hand_over;
        std::deque<Flight> leaving;
        std::deque<Flight> arriving;
        Latest<Signal, 16> given;
    };

    bool is_signal(const Request& request) const;
    bool is_dispatcher(TileId tile) const {
        return card_.index_of(TileKind::kX280, tile) < card_.tiles(TileKind::kX280);
    }
    static void put(std::deque<Flight>& flights, Flight flight);
    static std::optional<profile::Path> take(std::deque<Flight>& flights, TileId sender,
                                             uint8_t cpu, uint32_t mark);

    const CardMap card_;
    std::vector<CoreSignals> cores_;
    /// What the cores have sent to the dispatchers. Workers only read it.
    Latest<Signal, 16> reports_;
};

}  // namespace sunfleck::blackhole
