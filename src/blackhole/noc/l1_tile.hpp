// A tile with an L1 that packets land in, each at its time. Workers run it, one at a time, so its
// memory needs no lock. Tensix and Ethernet tiles are of this kind.
#pragma once

#include <vector>

#include "blackhole/chip/observer.hpp"
#include "blackhole/noc/transfer.hpp"
#include "sim/core.hpp"

namespace sunfleck::blackhole {

class L1Tile : public sim::Core {
public:
    L1Tile(TileId tile, std::byte* bytes) : id(tile), bytes_(bytes) {}

    std::byte* l1(uint32_t address = 0) const { return bytes_ + address; }
    volatile uint32_t& word(uint32_t address) const {
        return *reinterpret_cast<volatile uint32_t*>(l1(address));
    }

    /// Before a step, or between rounds.
    void receive(const Delivery& delivery);
    /// Runs up to `end`, leaving requests in `outbox`.
    Cycles step(Cycles end, Outbox& outbox) {
        outbox_ = &outbox;
        return run_until(end);
    }
    /// During a step.
    [[gnu::always_inline]] void send(const Request& request) {
        Request& sent = outbox_->requests.emplace_back(request);
        sent.sender = id;
    }

    /// Between rounds. These tiles have no CPU running, so nothing answers their requests any more.
    /// If this is one of them, their packets land now, where no later program can meet them.
    /// Returns when the last of those that it has from them lands, or was to.
    Cycles settle_packets_of(const TileSet& halted);
    /// Drops all that has not landed, for a new run with these observers.
    void restart(const Observers& observers);

    const TileId id;

protected:
    /// A delivery that `is_answer`: at its time if it lands, and otherwise at once.
    virtual void take_answer(const Delivery& delivery);
    /// Another tile's packet has changed L1.
    virtual void note_landing(const Changed& /*changed*/, Cycles /*time*/) {}

private:
    Changed handle_event() final;
    Changed land(const Delivery& delivery);

    uint32_t replies_ = 0;
    std::byte* const bytes_;
    Outbox* outbox_ = nullptr;
    /// Sorted by time, from `next_landing_` on.
    std::vector<Delivery> landings_;
    size_t next_landing_ = 0;
    Observers observers_;
};

}  // namespace sunfleck::blackhole
