// Cores that others take numbers from, and poll for news of those numbers.
//
// A core answers one request at a time. A CPU that polls it flat out always has one request in its
// line, so with many of them a round of the line takes longer than the way there and back, and
// whoever else comes waits that long too. The looks themselves are not sent, since an idle card
// would then cost the host as much as a busy one: it is enough to know who is polling.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

class Counters {
public:
    explicit Counters(size_t tiles) : tiles_(tiles) {}

    void clear() { std::ranges::fill(tiles_, State{}); }

    void begin_polls(TileId poller, TileId counter, Cycles now) {
        stop_polls(poller);
        tiles_[poller].polled = counter;
        tiles_[poller].polls_since = now;
        ++tiles_[counter].pollers;
    }
    void stop_polls(TileId poller) {
        if (const TileId counter = std::exchange(tiles_[poller].polled, kNone); counter != kNone) {
            --tiles_[counter].pollers;
        }
    }
    void stop_polls(const TileSet& halted) {
        for (size_t tile = 0; tile < tiles_.size(); ++tile) {
            if (halted[tile]) {
                stop_polls(tile);
            }
        }
    }

    /// When a look that begins now is answered.
    Cycles end_of_new_look(TileId counter, Cycles now, Cycles round_trip) const {
        return now + round_of(counter, round_trip);
    }

    /// When a CPU that has been polling learns of a number that was taken at `taken`.
    Cycles end_of_next_look(TileId poller, Cycles taken, Cycles round_trip) const {
        const State& state = tiles_[poller];
        if (state.polled == kNone) {
            return taken;
        }
        const Cycles round = round_of(state.polled, round_trip);
        return taken + round - (taken - std::min(taken, state.polls_since)) % round;
    }

    /// How long an addition stands in the counter's line.
    Cycles wait_to_add(TileId counter, Cycles round_trip) const {
        return round_of(counter, round_trip) - round_trip;
    }

private:
    static constexpr TileId kNone = UINT16_MAX;

    struct State {
        // As a counter.
        uint16_t pollers = 0;
        // As one that polls.
        TileId polled = kNone;
        Cycles polls_since = 0;
    };

    /// From one look of a poller to its next.
    Cycles round_of(TileId counter, Cycles round_trip) const {
        return std::max(static_cast<Cycles>(tiles_[counter].pollers * costs::kPollTurn),
                        round_trip);
    }

    std::vector<State> tiles_;
};

}  // namespace sunfleck::blackhole
