#include "blackhole/noc/crossings.hpp"

#include <algorithm>
#include <cstring>

namespace sunfleck::blackhole {
namespace {

/// A read request, an acknowledgement or a word.
constexpr uint32_t kHeaderBytes = 16;

Cycles leg(Place from, Place to, unsigned noc) {
    return costs::kEnterAndLeave + costs::kHop * hops(from, to, noc);
}

}  // namespace

Crossings::Crossings(const Topology& topology, std::span<const Tile> tiles, Deliveries& deliveries)
    : topology_(topology), tiles_(tiles), deliveries_(deliveries), ways_(topology.cards) {
    for (unsigned from = 0; from < topology.cards; ++from) {
        for (unsigned to = 0; to < topology.cards; ++to) {
            ways_[from].push_back(topology.way(from, to));
        }
    }
}

void Crossings::restart(std::vector<Observers> observers) {
    observers_ = std::move(observers);
    waiting_ = {};
    free_at_.clear();
    payloads_ = {};
    round_end_ = 0;
}

void Crossings::drop_requests_of(const TileSet& halted) {
    for (auto all = std::exchange(waiting_, {}); !all.empty(); all.pop()) {
        const Request& request = all.top().request;
        if (!halted[request.kind == Request::Kind::kOldValue ? request.target : request.sender]) {
            waiting_.push(all.top());
        }
    }
}

Cycles Crossings::carry(unsigned from_card, unsigned to_card, unsigned sender, uint32_t bytes,
                        Cycles time) {
    const uint32_t packets = (bytes + costs::kLinkPacketBytes - 1) / costs::kLinkPacketBytes;
    const Fine length =
        fine(bytes / costs::kLinkBytesPerCycle + packets * costs::kLinkPacketCycles);
    for (const unsigned next : ways_[from_card][to_card]) {
        const unsigned link = sender % topology_.links;
        Fine& free_at = free_at_[{from_card, next, link}];
        free_at = std::max(free_at, time * kFinePerCycle) + length;
        observers_[from_card].tell(&Observer::crossed, next, link, bytes, length);
        time = whole_cycles(free_at) + costs::kLinkLatency;
        from_card = next;
    }
    return time;
}

Cycles Crossings::travel(TileId from, TileId to, const Request& request, uint32_t bytes,
                         Cycles time, bool crosses) {
    const unsigned noc = request.noc();
    const Place link_end = ethernet_place(request.sender % topology_.links);
    if (crosses) {
        time += leg(tiles_[from].places[noc], link_end, noc);
        time = carry(tiles_[from].card, tiles_[to].card, request.sender, bytes, time);
    }
    return time + leg(link_end, tiles_[to].places[noc], noc) + bytes / costs::kFlitBytes;
}

void Crossings::resolve(Cycles round_end) {
    round_end_ = round_end;
    while (next_time() < round_end) {
        const Waiting next = waiting_.top();
        waiting_.pop();
        const Request& request = next.request;
        if (next.is_there || request.kind == Request::Kind::kOldValue) {
            answer(request, next.time);
        } else if (request.kind == Request::Kind::kRead) {
            waiting_.push({travel(request.sender, request.target, request, kHeaderBytes, next.time),
                           request, true});
        } else {
            write(request);
        }
    }
}

// Only a relayed addition asks for the old value, which so has no link to cross.
void Crossings::answer(const Request& request, Cycles time) {
    const bool is_read = request.kind == Request::Kind::kRead;
    const TileId source = is_read ? request.target : request.sender;
    const TileId asker = is_read ? request.sender : request.target;
    time += tiles_[source].bank != Tile::kNoBank ? costs::kDramReadLatency : 0;
    Delivery delivery =
        answer_of(request, travel(source, asker, request, request.bytes, time, is_read));
    if (is_read) {
        delivery.data = payloads_.keep(tiles_[source].memory + request.remote, request.bytes,
                                       delivery.time, round_end_);
    }
    deliveries_.post(asker, delivery);
}

void Crossings::write(const Request& request) {
    const Tile& target = tiles_[request.target];
    const std::byte* const bytes = tiles_[request.sender].memory + request.local;
    const bool has_data = request.kind == Request::Kind::kWrite;
    const bool is_relayed = request.crossing == Request::Crossing::kRelayed;
    const Cycles left = request.time + request.bytes / costs::kFlitBytes;
    const Cycles arrival =
        travel(request.sender, request.target, request, std::max(request.bytes, kHeaderBytes),
               request.time, has_data || !is_relayed);
    if (target.bank != Tile::kNoBank) {
        std::memcpy(target.memory + request.remote, bytes, request.bytes);
    } else {
        const Delivery landing = landing_of(
            request, arrival,
            has_data ? payloads_.keep(bytes, request.bytes, arrival, round_end_) : nullptr);
        target.receiver != nullptr ? target.receiver->receive(landing)
                                   : void(deliveries_.post(request.target, landing));
    }
    if (request.kind == Request::Kind::kAdd && request.local != 0) {
        return;  // Its answer acknowledges it.
    }
    // Acknowledgements ride on other packets, and take no room on the link.
    const size_t links_back =
        is_relayed ? 0 : ways_[target.card][tiles_[request.sender].card].size();
    deliveries_.post(
        request.sender,
        departure_of(request, left, arrival + links_back * costs::kLinkLatency, nullptr));
}

}  // namespace sunfleck::blackhole
