#include "blackhole/noc/network.hpp"

#include "blackhole/observe/traffic.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {
namespace {

using Kind = Request::Kind;
using Target = Request::Target;

Cycles latency(Place from, Place to, unsigned noc) {
    return costs::kEnterAndLeave + costs::kHop * hops(from, to, noc);
}

unsigned port_at(Place place, unsigned noc) {
    return (noc * kTorusHeight + place.y) * kTorusWidth + place.x;
}

/// Among equal times: ports first, then by core, then in the order of issue.
uint32_t order_of(const Request& request) {
    return (request.core + 1U) << 24 | (request.serial & 0xFFFFFF);
}

}  // namespace

Network::Network(Grid grid, const Memories& memories, Deliveries& deliveries)
    : grid_(grid), memories_(memories), deliveries_(deliveries), dram_order_(memories, deliveries) {
    for (unsigned core = 0; core < grid.cores(); ++core) {
        places_.push_back(grid.place(core));
    }
}

inline Place Network::target_of(const Request& request) const {
    return request.target == Target::kBank         ? dram_place(request.index, request.noc())
           : request.target == Target::kDispatcher ? kDispatcherPlace
                                                   : places_[request.index];
}

inline Place Network::source_of(const Request& request) const {
    return request.kind == Kind::kRead ? target_of(request) : places_[request.core];
}

void Network::accept(const Request& request) {
    if (free_slot_ == kNone) {
        free_slot_ = queued_.size();
        queued_.emplace_back();
    }
    const uint32_t slot = std::exchange(free_slot_, queued_[free_slot_].next);
    queued_[slot] = {request, kNone};
    const Cycles travel = request.kind == Kind::kRead
                              ? latency(places_[request.core], target_of(request), request.noc())
                              : 0;
    agenda_.push({request.time + travel, order_of(request), kPorts + slot});
}

void Network::resolve(Cycles round_end, Cycles horizon) {
    round_end_ = round_end;
    const Cycles first = agenda_.next_time();
    const Cycles end = first < round_end ? std::min(round_end, first + horizon) : round_end;
    // What lands may make a core issue more, which has to be ordered with the rest.
    while (agenda_.next_time() < end && agenda_.next_time() <= deliveries_.first_landing()) {
        const engine::Agenda::Entry entry = agenda_.pop();
        entry.item < kPorts ? serve(entry.item) : arrive_at_port(entry.item - kPorts, entry.time);
    }
    agenda_.turn_to(std::min(end, agenda_.next_time()));
    dram_order_.settle(round_end);
}

inline void Network::arrive_at_port(uint32_t slot, Cycles time) {
    const Request& request = queued_[slot].request;
    const unsigned number = port_at(source_of(request), request.noc());
    Port& port = ports_[number];
    if (port.first != kNone && request.kind == Kind::kRead &&
        !std::exchange(queued_[slot].was_held_back, true)) {
        // Requests for a busy tile queue back into the network. Routers take their inputs in turn,
        // so the farther a request comes, the more others get ahead of it.
        const double share = costs::kOvertakenPerHop *
                             hops(places_[request.core], source_of(request), request.noc());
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
    port.queued_bytes -= request.bytes;
    if (request.kind == Kind::kRead || request.kind == Kind::kOldValue) {
        port.free_at = send_reply(request, now);
    } else if (request.target == Target::kRectangle) {
        port.free_at = send_multicast(request, port.linked, now);
        port.linked = (request.flags & device::kLinked) != 0;
    } else {
        port.free_at = send_write(request, now);
    }
    queued_[slot].next = std::exchange(free_slot_, slot);
}

inline void Network::note_packet(const Request& request, Fine now, Cycles arrival) const {
    if (links_.traffic != nullptr) [[unlikely]] {
        links_.traffic->add_packet(request, now / kFinePerCycle, arrival);
    }
}

inline Fine Network::send_reply(const Request& request, Fine now) {
    const bool is_read = request.kind == Kind::kRead;
    const bool from_dram = request.target == Target::kBank;
    const unsigned core = is_read ? request.core : request.index;
    const Links::Packet packet{request.noc(), source_of(request),
                               places_[core], request.bytes,
                               true,          from_dram ? request.index : -1};
    const Links::Passage passage = links_.send(packet, now);
    Delivery delivery{
        .time = whole_cycles(passage.sent) + latency(packet.from, packet.to, packet.noc),
        .address = is_read ? request.local : request.remote,
        .bytes = request.bytes,
        .value = request.value,
        .kind = is_read ? Delivery::Kind::kReadData : Delivery::Kind::kOldValue,
        .cpu = request.cpu,
        .flags = request.flags,
        .tag = request.tag};
    if (from_dram) {
        delivery.time += costs::kDramReadLatency;
        delivery.data = memories_.bank(request.index) + request.remote;
        dram_order_.note_read(request.value, std::max(delivery.time, round_end_));
    } else if (is_read) {
        delivery.data = payloads_.keep(memories_.l1(request.index) + request.remote, request.bytes,
                                       delivery.time, round_end_);
    }
    note_packet(request, now, delivery.time);
    deliveries_.post(core, delivery);
    return passage.sender_free;
}

inline Fine Network::send_write(const Request& request, Fine now) {
    const bool to_dram = request.target == Target::kBank;
    const Links::Packet packet{
        request.noc(), places_[request.core],       target_of(request), request.bytes,
        false,         to_dram ? request.index : -1};
    const Links::Passage passage = links_.send(packet, now);
    const Cycles arrival = whole_cycles(passage.sent) + latency(packet.from, packet.to, packet.noc);
    const Cycles left = whole_cycles(passage.sender_free);
    const Cycles acknowledged = arrival + latency(packet.to, packet.from, packet.noc);
    note_packet(request, now, arrival);
    if (to_dram) {
        dram_order_.note_write(request,
                               tell_sender(request, left, acknowledged + costs::kDramWriteLatency,
                                           memories_.bank(request.index) + request.remote));
        return passage.sender_free;
    }
    if (request.target == Target::kDispatcher) {
        std::vector<uint32_t> words((request.bytes + 3) / 4);
        std::memcpy(words.data(), memories_.l1(request.core) + request.local, request.bytes);
        dispatcher_mail.push_back({arrival, request.core, request.remote, std::move(words)});
    } else {
        deliveries_.post(request.index, landing_of(request, arrival));
    }
    // An addition that returns the old value is acknowledged by that reply.
    if (request.kind != Kind::kAdd || request.local == 0) {
        tell_sender(request, left, acknowledged, nullptr);
    }
    return passage.sender_free;
}

Fine Network::send_multicast(const Request& request, bool tree_is_kept, Fine now) {
    const CoreRange& range = request.rectangle;
    const unsigned noc = request.noc();
    const Place from = places_[request.core];
    const auto for_each_receiver = [&](auto visit) {
        for (unsigned row = range.first_row; row <= range.last_row; ++row) {
            for (unsigned column = range.first_column; column <= range.last_column; ++column) {
                const unsigned core = row * grid_.columns + column;
                if (core != request.core || (request.flags & device::kLoopback) != 0) {
                    visit(core, hops(from, places_[core], noc));
                }
            }
        }
    };
    unsigned depth = 0;
    unsigned round_trip = 0;
    for_each_receiver([&](unsigned core, unsigned distance) {
        depth = std::max(depth, distance);
        round_trip = std::max(round_trip, distance + hops(places_[core], from, noc));
    });

    Place near = places_[range.first_row * grid_.columns + range.first_column];
    Place far = places_[range.last_row * grid_.columns + range.last_column];
    if (noc == 1) {
        std::swap(near, far);
    }
    const Cycles set_up =
        tree_is_kept ? 0 : costs::kMulticastSetUp + costs::kMulticastSetUpPerHop * depth;
    const Links::Passage passage =
        links_.multicast({noc, from, near, request.bytes}, far, set_up * kFinePerCycle, now);
    const Cycles entered = whole_cycles(passage.sent) + costs::kEnterAndLeave;
    Delivery delivery = landing_of(request, entered + costs::kHop * depth);
    note_packet(request, now, delivery.time);
    for_each_receiver([&](unsigned core, unsigned distance) {
        delivery.time = entered + costs::kHop * distance;
        deliveries_.post(core, delivery);
    });
    tell_sender(request, whole_cycles(passage.sender_free),
                entered + costs::kHop * round_trip + costs::kEnterAndLeave +
                    whole_cycles(fine(costs::kCyclesPerAcknowledgement * range.size())),
                nullptr);
    return passage.sender_free;
}

[[gnu::always_inline]] inline Delivery Network::landing_of(const Request& request, Cycles latest) {
    Delivery delivery{.time = latest,
                      .address = request.remote,
                      .value = request.value,
                      .sender = request.core,
                      .cpu = request.cpu,
                      .flags = request.flags,
                      .tag = request.tag};
    if (request.kind == Kind::kWrite) {
        delivery.kind = Delivery::Kind::kWriteData;
        delivery.bytes = request.bytes;
        delivery.data = payloads_.keep(memories_.l1(request.core) + request.local, request.bytes,
                                       latest, round_end_);
    } else if (request.kind == Kind::kAdd) {
        delivery.kind = Delivery::Kind::kAdd;
        delivery.bytes = request.local;
    } else {
        delivery.kind = Delivery::Kind::kWriteWord;
    }
    return delivery;
}

inline uint32_t Network::tell_sender(const Request& request, Cycles left, Cycles acknowledged,
                                     std::byte* dram) {
    return deliveries_.post(
        request.core,
        {.time = acknowledged,
         .data = dram,
         .address = request.local,
         .bytes = request.bytes,
         .value = static_cast<uint32_t>(acknowledged - left),
         .kind = request.kind == Kind::kAdd ? Delivery::Kind::kAddSent : Delivery::Kind::kWriteSent,
         .cpu = request.cpu,
         .flags = request.flags});
}

void Network::write_from_dispatcher(Cycles time, unsigned core, uint32_t address,
                                    std::span<const uint32_t> words) {
    time += latency(kDispatcherPlace, places_[core], 0);
    const auto bytes = static_cast<uint32_t>(words.size_bytes());
    deliveries_.post(core,
                     {.time = time,
                      .data = payloads_.keep(std::as_bytes(words).data(), bytes, time, round_end_),
                      .address = address,
                      .bytes = bytes,
                      .kind = Delivery::Kind::kWriteData});
}

}  // namespace sunfleck::blackhole
