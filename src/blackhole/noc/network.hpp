// The two NoCs: turns the cores' requests into deliveries, between rounds, in (time, core) order.
//
// Data leaves a tile through its port on that NoC, one packet after another. A write joins its
// sender's port at once; a read first travels to the tile that has the data. When a packet reaches
// the head of its port it departs: its source is sampled, and Links says how long it takes.
#pragma once

#include <span>

#include "blackhole/noc/dram_order.hpp"
#include "blackhole/noc/links.hpp"
#include "blackhole/noc/payloads.hpp"
#include "sim/agenda.hpp"

namespace sunfleck::blackhole {

/// A write from a core to the dispatcher.
struct DispatcherMail {
    Cycles time;
    unsigned core;
    uint32_t address;
    std::vector<uint32_t> words;
};

class Network {
public:
    Network(Grid grid, const Memories& memories, Deliveries& deliveries);

    Cycles next_time() const { return agenda_.next_time(); }
    void accept(const Request& request);
    /// `traffic` hears of every later packet.
    void report_to(Traffic& traffic) { links_.traffic = &traffic; }
    /// Sends whatever departs before the end of the round, and within `horizon` of the first.
    void resolve(Cycles round_end, Cycles horizon);

    /// The dispatcher's write into a core's L1, which lands at `time` plus the distance.
    void write_from_dispatcher(Cycles time, unsigned core, uint32_t address,
                               std::span<const uint32_t> words);
    /// Not in time order. The dispatcher takes them out.
    std::vector<DispatcherMail> dispatcher_mail;

private:
    static constexpr uint32_t kNone = ~uint32_t{0};
    static constexpr unsigned kPorts = 2 * kTorusWidth * kTorusHeight;

    struct Queued {
        Request request;
        uint32_t next = kNone;
        bool was_held_back = false;
    };
    struct Port {
        Fine free_at = 0;
        uint32_t queued_bytes = 0;
        uint32_t first = kNone;
        uint32_t last = kNone;
        bool linked = false;  ///< Its last packet was a multicast that keeps the tree.
    };

    Place target_of(const Request& request) const;
    Place source_of(const Request& request) const;
    void arrive_at_port(uint32_t slot, Cycles time);
    void serve(unsigned port_number);
    void schedule(unsigned port_number);
    void depart(uint32_t slot, Port& port, Fine now);
    Fine send_reply(const Request& request, Fine now);
    Fine send_write(const Request& request, Fine now);
    Fine send_multicast(const Request& request, bool tree_is_kept, Fine now);
    void note_packet(const Request& request, Fine now, Cycles arrival) const;
    Delivery landing_of(const Request& request, Cycles latest);
    uint32_t tell_sender(const Request& request, Cycles left, Cycles acknowledged, std::byte* dram);

    const Grid grid_;
    const Memories& memories_;
    Deliveries& deliveries_;
    std::vector<Place> places_;
    Cycles round_end_ = 0;
    /// Its items are the ports, then the slots of `queued_`.
    engine::Agenda agenda_;
    std::vector<Queued> queued_;
    uint32_t free_slot_ = kNone;
    std::array<Port, kPorts> ports_;
    Links links_;
    Payloads payloads_;
    DramOrder dram_order_;
};

}  // namespace sunfleck::blackhole
