// The Ethernet links between cards, and the packets that cross them.
//
// A sender always uses the same link of those between two cards, so its packets stay in order. Each
// way of each link carries one packet at a time. On the cards themselves a crossing packet takes
// the time of its distance, and waits for nothing.
#pragma once

#include <map>
#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "blackhole/chip/observer.hpp"
#include "blackhole/noc/deliveries.hpp"
#include "blackhole/noc/links.hpp"
#include "blackhole/noc/payloads.hpp"
#include "blackhole/noc/tile.hpp"

namespace sunfleck::blackhole {

class Crossings {
public:
    /// All of these must outlive it.
    Crossings(const Topology& topology, std::span<const Tile> tiles, Deliveries& deliveries);

    /// Drops all that is in flight, for a new run from time 0 with these observers, by card.
    void restart(std::vector<Observers> observers);
    /// Drops what has not left of these tiles' requests, and of the answers to them.
    void drop_requests_of(const TileSet& halted);

    Cycles next_time() const { return waiting_.empty() ? kNever : waiting_.top().time; }
    /// For a request whose target is on another card.
    void accept(const Request& request) { waiting_.push({request.time, request}); }
    /// Sends whatever leaves before the end of the round.
    void resolve(Cycles round_end);

    /// Sends so many bytes at `time`, and returns when they are on the other card. `sender` is any
    /// number that tells it from the others.
    Cycles carry(unsigned from_card, unsigned to_card, unsigned sender, uint32_t bytes,
                 Cycles time);

private:
    struct Waiting {
        Cycles time;
        Request request;
        /// It is a read that has got to its source.
        bool is_there = false;

        bool operator>(const Waiting& other) const {
            const auto key = [](const Waiting& own) {
                return std::tuple(own.time, own.request.sender,
                                  own.request.kind == Request::Kind::kOldValue, own.request.cpu,
                                  own.request.serial);
            };
            return key(*this) > key(other);
        }
    };

    /// When bytes that leave one tile at `time` are in the other. Without `crosses`, as if from the
    /// link's end on the target's card.
    Cycles travel(TileId from, TileId to, const Request& request, uint32_t bytes, Cycles time,
                  bool crosses = true);
    void answer(const Request& request, Cycles time);
    void write(const Request& request);

    const Topology& topology_;
    const std::span<const Tile> tiles_;
    Deliveries& deliveries_;
    /// By the first card, and then by the last.
    std::vector<std::vector<std::vector<unsigned>>> ways_;
    std::vector<Observers> observers_;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
    /// By the two cards and the link: until when it is spoken for.
    std::map<std::array<unsigned, 3>, Fine> free_at_;
    Payloads payloads_;
    Cycles round_end_ = 0;
};

}  // namespace sunfleck::blackhole
