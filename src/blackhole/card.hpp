// A software Blackhole card: its memories, its tiles and the network between them. It knows no
// programming model, and no time of its own: a System runs it.
#pragma once

#include <deque>
#include <span>

#include "blackhole/noc/ethernet.hpp"
#include "blackhole/noc/network.hpp"
#include "blackhole/tensix/tensix.hpp"
#include "blackhole/x280/x280.hpp"

namespace sunfleck::blackhole {

class Card {
public:
    /// What the cards of a system share. All of it must outlive them.
    struct Surroundings {
        const Topology& topology;
        /// By number. The card fills in its own.
        std::span<Tile> tiles;
        /// Likewise.
        Tensix::Cards& cards;
        Deliveries& deliveries;
        const report::Severities& severities;
        const settings::Values& settings;
    };

    /// `first_data_address` is where L1's buffers begin.
    Card(const Surroundings& system, unsigned number, uint32_t first_data_address);

    const CardMap& map() const { return map_; }
    Memories& memories() { return memories_; }
    Network& network() { return network_; }
    // Each index counts from the card's first tile of that kind.
    Tensix& core(unsigned index) { return cores_[index]; }
    Ethernet& ethernet(unsigned index) { return ethernet_[index]; }
    X280& x280(unsigned index) { return x280_[index]; }

    /// Drops all that is in flight, for a new run from time 0 with these observers.
    void restart(const Observers& observers);
    const Observers& observers() const { return observers_; }

private:
    const CardMap map_;
    Memories memories_;
    Network network_;
    std::deque<Tensix> cores_;
    std::deque<Ethernet> ethernet_;
    std::deque<X280> x280_;
    Observers observers_;
};

}  // namespace sunfleck::blackhole
