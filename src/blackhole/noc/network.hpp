// The two NoCs of a card: turns tiles' requests into deliveries, between rounds.
//
// Data leaves a tile through its port on that NoC, one packet after another. A write joins its
// sender's port at once; a read first travels to the tile that has the data. When a packet reaches
// the head of its port it departs: its source is sampled, and Links says how long it takes.
//
// Requests are served by time, then by sender and CPU, then in the order of issue, whichever worker
// brought them. That is what makes a run the same on any number of workers.
#pragma once

#include <span>

#include "blackhole/chip/observer.hpp"
#include "blackhole/noc/counters.hpp"
#include "blackhole/noc/deliveries.hpp"
#include "blackhole/noc/dram_order.hpp"
#include "blackhole/noc/links.hpp"
#include "blackhole/noc/payloads.hpp"
#include "blackhole/noc/tile.hpp"
#include "sim/agenda.hpp"

namespace sunfleck::blackhole {

class Network {
public:
    /// `tiles` are all of the system's, by number, and must outlive it.
    Network(const CardMap& card, std::span<const Tile> tiles, Deliveries& deliveries);

    /// Drops all that is in flight, for a new run from time 0 with these observers.
    void restart(const Observers& observers);
    /// Drops what has not departed of these tiles' requests, and of the answers to them.
    void drop_requests_of(const TileSet& halted);

    Cycles next_time() const { return agenda_.next_time(); }
    void accept(const Request& request);
    /// Sends whatever departs before the end of the round, and within `horizon` of the first.
    void resolve(Cycles round_end, Cycles horizon);

    /// `listener` must outlive it.
    void tell_of_taped_packets(TapedPackets& listener) { taped_ = &listener; }
    bool holds_only_taped() const { return untaped_ == 0; }
    /// If so, sends whatever departs before `end`. It touches no tile, and posts no delivery.
    void resolve_taped(Cycles end);

    /// A write from a tile that runs between rounds. It takes only the time of its
    /// distance: it waits for no port or link, and nothing acknowledges it.
    void write_unqueued(Cycles time, TileId sender, TileId target, uint32_t address,
                        std::span<const std::byte> bytes, unsigned noc);

private:
    static constexpr uint32_t kNone = ~uint32_t{0};
    static constexpr unsigned kPorts = 2 * kTorusWidth * kTorusHeight;

    /// Only a read has the first two.
    enum class Stage : uint8_t {
        kAsking,       ///< Its request has not yet left its sender.
        kApproaching,  ///< Others may still overtake that request.
        kAtPort,
    };

    struct alignas(64) Queued {
        Request request;
        uint32_t next = kNone;
        Stage stage = Stage::kAtPort;
        bool is_dropped = false;
    };
    struct Port {
        Fine free_at = 0;
        /// When its tile's own writes will have left, if nothing holds them up.
        Fine writes_out_at = 0;
        uint32_t queued_bytes = 0;
        uint32_t first = kNone;
        uint32_t last = kNone;
        bool linked = false;  ///< Its last packet was a multicast that keeps the tree.
    };

    Place place_of(TileId tile, const Request& request) const {
        return tiles_[tile].places[request.noc()];
    }
    /// The router at which its data enters the NoC.
    Place source_of(const Request& request) const;
    uint32_t order_of(const Request& request) const;
    void take_next();
    void send_taped(const Request& request, Port& port, Fine now);
    void arrive_at_port(uint32_t slot, Cycles time);
    void poll(uint32_t slot, Cycles time);
    Cycles round_trip_of(const Request& request) const;
    void serve(unsigned port_number);
    void schedule(unsigned port_number);
    void depart(uint32_t slot, Port& port, Fine now);
    Links::Packet packet_of(const Request& request) const;
    Fine send_reply(const Request& request, Fine now);
    Fine send_write(const Request& request, Fine now);
    Fine send_multicast(const Request& request, bool tree_is_kept, Fine now);
    Delivery kept_landing_of(const Request& request, Cycles latest);
    void deliver(TileId tile, const Delivery& delivery);
    uint32_t tell_sender(const Request& request, Cycles left, Cycles acknowledged, std::byte* dram);

    const CardMap card_;
    const Tile* const tiles_;
    Deliveries& deliveries_;
    Observers observers_;
    TapedPackets* taped_ = nullptr;
    /// Of the requests that have not departed.
    size_t untaped_ = 0;
    Cycles round_end_ = 0;
    /// Its items are the ports, then the slots of `queued_`.
    sim::Agenda agenda_;
    std::vector<Queued> queued_;
    uint32_t free_slot_ = kNone;
    std::array<Port, kPorts> ports_;
    Links links_;
    Counters counters_;
    Payloads payloads_;
    DramOrder dram_order_;
};

}  // namespace sunfleck::blackhole
