#include "blackhole/noc/network.hpp"

#include "base/assert.hpp"
#include "base/prefetch.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {
namespace {

using Kind = Request::Kind;

[[gnu::always_inline]] inline Cycles latency(Place from, Place to, unsigned noc) {
    return costs::kEnterAndLeave + costs::kHop * hops(from, to, noc);
}

[[gnu::always_inline]] inline Cycles arrival_of(const Links::Packet& packet,
                                                const Links::Passage& passage) {
    return whole_cycles(passage.sent) + latency(packet.from, packet.to, packet.noc) +
           (packet.is_reply && packet.bank != Tile::kNoBank ? costs::kDramReadLatency : 0);
}

[[gnu::always_inline]] inline Cycles acknowledgement_of(const Links::Packet& write,
                                                        Cycles arrival) {
    return arrival + latency(write.to, write.from, write.noc) +
           (write.bank != Tile::kNoBank ? costs::kDramWriteLatency : 0);
}

unsigned port_at(Place place, unsigned noc) {
    return (noc * kTorusHeight + place.y) * kTorusWidth + place.x;
}

}  // namespace

Network::Network(const CardMap& card, std::span<const Tile> tiles, Deliveries& deliveries)
    : card_(card), tiles_(tiles.data()), deliveries_(deliveries), counters_(tiles.size()) {}

void Network::restart(const Observers& observers) {
    observers_ = observers;
    round_end_ = untaped_ = 0;
    agenda_ = {};
    queued_ = {};
    free_slot_ = kNone;
    ports_ = {};
    links_ = Links(observers);
    counters_.clear();
    payloads_ = {};
    dram_order_ = {};
}

void Network::drop_requests_of(const TileSet& halted) {
    counters_.stop_polls(halted);
    for (Queued& queued : queued_) {
        const Request& request = queued.request;
        queued.is_dropped |=
            halted[request.kind == Kind::kOldValue ? request.target : request.sender];
    }
}

inline Place Network::source_of(const Request& request) const {
    return place_of(request.kind == Kind::kRead ? request.target : request.sender, request);
}

// Ports have the orders below these, and so go first.
inline uint32_t Network::order_of(const Request& request) const {
    return uint32_t{tiles_[request.sender].rank} << 24 |
           (request.kind == Kind::kOldValue ? 7U : request.cpu) << 21 | (request.serial & 0x1FFFFF);
}

void Network::accept(const Request& request) {
    SUNFLECK_DEBUG_ASSERT_THAT(request.bytes, <=, device::kPacketBytes);
    if (free_slot_ == kNone) {
        free_slot_ = queued_.size();
        queued_.emplace_back();
    }
    const uint32_t slot = std::exchange(free_slot_, queued_[free_slot_].next);
    Queued& queued = queued_[slot];
    queued.request = request;
    queued.next = kNone;
    queued.stage = request.kind == Kind::kRead ? Stage::kAsking : Stage::kAtPort;
    queued.is_dropped = false;
    untaped_ += request.is_taped ? 0 : 1;
    Cycles time = request.time;
    // A read's request and a write share a virtual channel, so the one cannot pass the other.
    Fine& writes_out_at =
        ports_[port_at(place_of(request.sender, request), request.noc())].writes_out_at;
    if (request.kind == Kind::kRead) {
        time = std::max(time, writes_out_at / kFinePerCycle);
    } else if (request.kind == Kind::kWrite && !request.is_multicast) {
        writes_out_at =
            std::max(writes_out_at, time * kFinePerCycle) + Links::port_time(request.bytes);
    }
    agenda_.push({time, order_of(request), kPorts + slot});
}

inline void Network::take_next() {
    const sim::Agenda::Entry entry = agenda_.pop();
    entry.item < kPorts ? serve(entry.item) : arrive_at_port(entry.item - kPorts, entry.time);
}

void Network::resolve_taped(Cycles end) {
    while (agenda_.next_time() < std::min(end, taped_->stop_at)) {
        agenda_.turn_to(agenda_.next_time());
        take_next();
    }
}

void Network::resolve(Cycles round_end, Cycles horizon) {
    round_end_ = round_end;
    const Cycles first = agenda_.next_time();
    const Cycles end = first < round_end ? std::min(round_end, first + horizon) : round_end;
    // What lands may make a core issue more, which has to be ordered with the rest.
    while (agenda_.next_time() < std::min(end, taped_->stop_at) &&
           agenda_.next_time() <= deliveries_.first_landing()) {
        take_next();
    }
    agenda_.turn_to(std::min(end, agenda_.next_time()));
    dram_order_.settle(round_end, deliveries_);
}

inline Cycles Network::round_trip_of(const Request& request) const {
    const Place here = place_of(request.sender, request);
    const Place there = place_of(request.target, request);
    return latency(here, there, request.noc()) + latency(there, here, request.noc());
}

// A last look comes here twice: as it is made, and as it is answered.
void Network::poll(uint32_t slot, Cycles time) {
    Queued& queued = queued_[slot];
    const Request& request = queued.request;
    const uint32_t steps = queued.is_dropped ? 0 : request.word;
    if ((steps & device::kBeginPolls) != 0) {
        counters_.begin_polls(request.sender, request.target, time);
    }
    if ((steps & device::kLastPoll) != 0) {
        // News is the end of a write that followed the number's taking: about two round trips.
        const Cycles trip = round_trip_of(request);
        const Cycles answer =
            (steps & device::kStopPolls) == 0
                ? counters_.end_of_new_look(request.target, time, trip)
                : std::max(time, counters_.end_of_next_look(request.sender,
                                                            time - std::min(time, 2 * trip), trip));
        tell_sender(request, time, answer, nullptr);
        queued.request.word = device::kStopPolls;
        return agenda_.push({answer, order_of(request), kPorts + slot});
    }
    if ((steps & device::kStopPolls) != 0) {
        counters_.stop_polls(request.sender);
    }
    --untaped_;
    queued.next = std::exchange(free_slot_, slot);
}

[[gnu::always_inline]] inline void Network::arrive_at_port(uint32_t slot, Cycles time) {
    const Request& request = queued_[slot].request;
    if (request.kind == Kind::kPoll) {
        return poll(slot, time);
    }
    Stage& stage = queued_[slot].stage;
    if (stage == Stage::kAsking) {
        stage = Stage::kApproaching;
        const Links::Packet asking{request.noc(), place_of(request.sender, request),
                                   source_of(request)};
        return agenda_.push({whole_cycles(links_.send_request(asking, time * kFinePerCycle)) +
                                 latency(asking.from, asking.to, asking.noc),
                             order_of(request), kPorts + slot});
    }
    const unsigned number = port_at(source_of(request), request.noc());
    Port& port = ports_[number];
    if (port.first != kNone && std::exchange(stage, Stage::kAtPort) == Stage::kApproaching) {
        // Requests for a busy tile queue back into the network. Routers take their inputs in turn,
        // so the farther a request comes, the more others get ahead of it.
        const double share = costs::kOvertakenPerHop * hops(place_of(request.sender, request),
                                                            source_of(request), request.noc());
        agenda_.push({time + static_cast<Cycles>(share * port.queued_bytes / costs::kFlitBytes),
                      order_of(request), kPorts + slot});
        return;
    }
    port.queued_bytes += request.bytes;
    if (port.first != kNone) {
        port.last = queued_[port.last].next = slot;
    } else if (port.free_at <= time * kFinePerCycle) {
        depart(slot, port, time * kFinePerCycle);
    } else {
        port.first = port.last = slot;
        schedule(number);
    }
}

inline void Network::schedule(unsigned port_number) {
    agenda_.push({ports_[port_number].free_at / kFinePerCycle, port_number, port_number});
}

inline void Network::serve(unsigned port_number) {
    Port& port = ports_[port_number];
    const uint32_t slot = std::exchange(port.first, queued_[port.first].next);
    depart(slot, port, port.free_at);
    if (port.first != kNone) {
        schedule(port_number);
    }
}

void Network::depart(uint32_t slot, Port& port, Fine now) {
    const Request& request = queued_[slot].request;
    SUNFLECK_DEBUG_ASSERT_THAT(port.queued_bytes, >=, request.bytes);
    port.queued_bytes -= request.bytes;
    untaped_ -= request.is_taped ? 0 : 1;
    if (queued_[slot].is_dropped) [[unlikely]] {
        port.free_at = now;
        port.linked = false;
    } else if (request.is_taped) {
        send_taped(Request(request), port, now);  // A copy, since `queued_` may grow meanwhile.
    } else if (request.kind == Kind::kRead || request.kind == Kind::kOldValue) {
        port.free_at = send_reply(request, now);
    } else if (request.is_multicast) {
        port.free_at = send_multicast(request, port.linked, now);
        port.linked = (request.flags & device::kLinked) != 0;
    } else {
        port.free_at = send_write(request, now);
    }
    queued_[slot].next = std::exchange(free_slot_, slot);
}

// For an old value, the sender of the request is the tile that has it.
[[gnu::always_inline]] inline Links::Packet Network::packet_of(const Request& request) const {
    const bool is_read = request.kind == Kind::kRead;
    return {request.noc(),
            source_of(request),
            place_of(is_read ? request.sender : request.target, request),
            request.bytes,
            is_read || request.kind == Kind::kOldValue,
            tiles_[request.target].bank};
}

[[gnu::always_inline]] inline void Network::send_taped(const Request& request, Port& port,
                                                       Fine now) {
    const Links::Packet packet = packet_of(request);
    const Links::Passage passage = links_.send(packet, now);
    port.free_at = passage.sender_free;
    const Cycles arrival = arrival_of(packet, passage);
    taped_->sent(request, whole_cycles(passage.sender_free),
                 packet.is_reply ? arrival : acknowledgement_of(packet, arrival));
}

inline Fine Network::send_reply(const Request& request, Fine now) {
    const bool is_read = request.kind == Kind::kRead;
    const Tile& source = tiles_[is_read ? request.holder() : request.sender];
    const TileId asker = is_read ? request.sender : request.target;
    const Links::Packet packet = packet_of(request);
    const Links::Passage passage = links_.send(packet, now);
    Delivery delivery = answer_of(request, arrival_of(packet, passage));
    if (source.bank != Tile::kNoBank) {
        delivery.data = source.memory + request.remote;
        dram_order_.note_read(request.tensor, std::max(delivery.time, round_end_));
    } else if (is_read) {
        delivery.data = payloads_.keep(source.memory + request.remote, request.bytes, delivery.time,
                                       round_end_);
    }
    base::prefetch<base::Cache::kOuter>(tiles_[asker].memory + delivery.address, 1);
    observers_.tell(&Observer::departed, request, now / kFinePerCycle, delivery.time);
    deliveries_.post(asker, delivery);
    return passage.sender_free;
}

inline Fine Network::send_write(const Request& request, Fine now) {
    const Tile& sender = tiles_[request.sender];
    const Tile& target = tiles_[request.holder()];
    const Links::Packet packet = packet_of(request);
    const Links::Passage passage = links_.send(packet, now);
    const bool fetches = request.kind == Kind::kAdd && request.local != 0;
    const Cycles arrival =
        arrival_of(packet, passage) +
        (fetches ? counters_.wait_to_add(request.target, round_trip_of(request)) : 0);
    const Cycles left = whole_cycles(passage.sender_free);
    const Cycles acknowledged = acknowledgement_of(packet, arrival);
    observers_.tell(&Observer::departed, request, now / kFinePerCycle, arrival);
    if (target.bank != Tile::kNoBank) {
        const uint32_t delivery =
            tell_sender(request, left, acknowledged, target.memory + request.remote);
        dram_order_.note_write(request, target.bank, sender.memory, delivery);
        return passage.sender_free;
    }
    base::prefetch<base::Cache::kOuter>(target.memory + request.remote, 1);
    deliver(request.target, kept_landing_of(request, arrival));
    // An addition that returns the old value is acknowledged by that reply.
    if (!fetches) {
        tell_sender(request, left, acknowledged, nullptr);
    }
    return passage.sender_free;
}

Fine Network::send_multicast(const Request& request, bool tree_is_kept, Fine now) {
    const CoreRange& range = request.rectangle;
    const unsigned noc = request.noc();
    const Place from = place_of(request.sender, request);
    unsigned depth = 0;
    unsigned round_trip = 0;
    request.for_each_target(card_, [&](TileId core) {
        const unsigned distance = hops(from, place_of(core, request), noc);
        depth = std::max(depth, distance);
        round_trip = std::max(round_trip, distance + hops(place_of(core, request), from, noc));
    });

    const Grid grid = card_.grid;
    Place near = grid.place(range.first_row * grid.columns + range.first_column);
    Place far = grid.place(range.last_row * grid.columns + range.last_column);
    if (noc == 1) {
        std::swap(near, far);
    }
    const Cycles set_up =
        tree_is_kept ? 0 : costs::kMulticastSetUp + costs::kMulticastSetUpPerHop * depth;
    const Links::Passage passage =
        links_.multicast({noc, from, near, request.bytes}, far, set_up * kFinePerCycle, now);
    const Cycles entered = whole_cycles(passage.sent) + costs::kEnterAndLeave;
    Delivery delivery = kept_landing_of(request, entered + costs::kHop * depth);
    observers_.tell(&Observer::departed, request, now / kFinePerCycle, delivery.time);
    request.for_each_target(card_, [&](TileId core) {
        delivery.time = entered + costs::kHop * hops(from, place_of(core, request), noc);
        deliver(core, delivery);
    });
    tell_sender(request, whole_cycles(passage.sender_free),
                entered + costs::kHop * round_trip + costs::kEnterAndLeave +
                    whole_cycles(fine(costs::kCyclesPerAcknowledgement * range.size())),
                nullptr);
    return passage.sender_free;
}

[[gnu::always_inline]] inline Delivery Network::kept_landing_of(const Request& request,
                                                                Cycles latest) {
    return landing_of(request, latest,
                      request.kind != Kind::kWrite
                          ? nullptr
                          : payloads_.keep(tiles_[request.sender].memory + request.local,
                                           request.bytes, latest, round_end_));
}

[[gnu::always_inline]] inline void Network::deliver(TileId tile, const Delivery& delivery) {
    if (Receiver* receiver = tiles_[tile].receiver) [[unlikely]] {
        receiver->receive(Delivery(delivery));  // A copy, so that the other can stay in registers.
    } else {
        deliveries_.post(tile, delivery);
    }
}

[[gnu::always_inline]] inline uint32_t Network::tell_sender(const Request& request, Cycles left,
                                                            Cycles acknowledged, std::byte* dram) {
    return deliveries_.post(request.sender, departure_of(request, left, acknowledged, dram));
}

void Network::write_unqueued(Cycles time, TileId sender, TileId target, uint32_t address,
                             std::span<const std::byte> bytes, unsigned noc) {
    time += latency(tiles_[sender].places[noc], tiles_[target].places[noc], noc);
    deliver(target, {.time = time,
                     .data = payloads_.keep(bytes.data(), bytes.size(), time, round_end_),
                     .address = address,
                     .bytes = static_cast<uint32_t>(bytes.size()),
                     .sender = sender,
                     .kind = Delivery::Kind::kWriteData});
}

}  // namespace sunfleck::blackhole
