// Contention on the two NoCs and at the DRAM banks.
//
// Each link and bank has a backlog: the time until which it is spoken for. Packets are shown to it
// in time order. A packet waits for the longest backlog on its route and adds its own length to
// each. That alone would use every link perfectly; but a link at which a packet has to stop is
// held for longer than the packet's length. Distance adds only latency, which is the caller's
// business.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "blackhole/chip/costs.hpp"
#include "blackhole/chip/grid.hpp"
#include "blackhole/chip/observer.hpp"

namespace sunfleck::blackhole {

/// Time in sixteenths of a cycle, because a packet does not take a whole number of cycles.
using Fine = uint64_t;
constexpr Fine kFinePerCycle = 16;
// NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is not constexpr.
constexpr Fine fine(double cycles) {
    return (static_cast<Fine>(2 * cycles * kFinePerCycle) + 1) / 2;
}
constexpr Cycles whole_cycles(Fine time) { return (time + kFinePerCycle - 1) / kFinePerCycle; }

class Links {
public:
    /// Of one NoC. A router has three outputs: along its row, along its column, and into its tile.
    static constexpr unsigned kLinks = 3 * kTorusWidth * kTorusHeight;
    /// A link's router, and which of those it is.
    static std::pair<Place, unsigned> output_of(unsigned noc, unsigned link);

    struct Packet {
        unsigned noc = 0;
        Place from;
        Place to;
        uint32_t bytes = 0;
        bool is_reply = false;
        int bank = -1;  ///< The one that it comes from, if it is a reply, or else goes to.
    };

    struct Passage {
        Fine sender_free;  ///< When the sender can start its next packet.
        Fine sent;         ///< When the packet's tail would arrive, if distance took no time.
    };

    explicit Links(const Observers& observers = {}) : observers_(observers) {}

    /// How long a packet takes to leave or enter a tile.
    static Fine port_time(uint32_t bytes);

    Passage send(const Packet& packet, Fine now);
    /// A read's request, which has no data. Returns when it gets through.
    Fine send_request(const Packet& packet, Fine now);
    /// To every router from `packet.to` to `far_corner`, after `set_up`.
    Passage multicast(const Packet& packet, Place far_corner, Fine set_up, Fine now);

private:
    static constexpr unsigned kRouters = kTorusWidth * kTorusHeight;
    /// Returns when the packet has them all.
    Fine take_channels(unsigned noc, std::span<const uint16_t> route, Fine length, Fine now);

    Observers observers_;
    std::array<std::array<Fine, kLinks>, 2> links_{};
    /// The one virtual channel of each link that requests and writes share.
    std::array<std::array<Fine, kLinks>, 2> channels_{};
    std::array<Fine, device::kDramBanks> banks_{};
    /// For writes. Replies leave an endpoint one at a time anyway.
    std::array<std::array<Fine, device::kDramBanks>, 2> endpoints_{};
};

}  // namespace sunfleck::blackhole
