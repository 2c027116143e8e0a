#include "blackhole/noc/links.hpp"

#include <algorithm>

#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {
namespace {

constexpr unsigned kRowLinks = 0;
constexpr unsigned kColumnLinks = kTorusWidth * kTorusHeight;
constexpr unsigned kTileLinks = 2 * kTorusWidth * kTorusHeight;

/// NoC 1 is NoC 0 turned half round, with the two legs of a route in the other order.
Place seen_from(unsigned noc, Place place) {
    return noc == 0 ? place
                    : Place{static_cast<uint8_t>(kTorusWidth - 1 - place.x),
                            static_cast<uint8_t>(kTorusHeight - 1 - place.y)};
}

/// `walk` may write this far past where it starts, however short the way.
constexpr unsigned kWalkRoom = 16;

/// Writes a fixed number of links, because no processor predicts where a random route ends.
template <unsigned kRing>
uint16_t* walk(uint16_t* __restrict route, unsigned ring, unsigned from, unsigned to) {
    static_assert(kRing - 1 <= kWalkRoom);
    static constexpr auto kLaps = [] {
        std::array<uint16_t, kRing + kWalkRoom> places{};
        for (unsigned step = 0; step < places.size(); ++step) {
            places[step] = step % kRing;
        }
        return places;
    }();
    for (size_t step = 0; step < kWalkRoom; ++step) {
        route[step] = ring + kLaps[from + step];
    }
    return route + ring_steps(from, to, kRing, 0);
}

uint16_t* along_row(uint16_t* route, unsigned y, unsigned from, unsigned to) {
    return walk<kTorusWidth>(route, kRowLinks + y * kTorusWidth, from, to);
}

uint16_t* along_column(uint16_t* route, unsigned x, unsigned from, unsigned to) {
    return walk<kTorusHeight>(route, kColumnLinks + x * kTorusHeight, from, to);
}

uint16_t tile_link(unsigned x, unsigned y) { return kTileLinks + y * kTorusWidth + x; }

constexpr unsigned kLongestRoute = kTorusWidth + kTorusHeight;

/// The links from one tile into another.
class Route {
public:
    [[gnu::always_inline]] explicit Route(const Links::Packet& packet) {
        const Place from = seen_from(packet.noc, packet.from);
        const Place to = seen_from(packet.noc, packet.to);
        end_ = packet.noc == 0
                   ? along_column(along_row(links_, from.y, from.x, to.x), to.x, from.y, to.y)
                   : along_row(along_column(links_, from.x, from.y, to.y), to.y, from.x, to.x);
        *end_++ = tile_link(to.x, to.y);
    }
    Route(const Route&) = delete;
    Route& operator=(const Route&) = delete;

    std::span<const uint16_t> links() const { return {links_, end_}; }

private:
    uint16_t links_[kLongestRoute + kWalkRoom];
    uint16_t* end_;
};

/// One of them is the header.
Fine flits_of(uint32_t bytes) { return 1 + (bytes + costs::kFlitBytes - 1) / costs::kFlitBytes; }

Fine link_time(uint32_t bytes) { return flits_of(bytes) * kFinePerCycle; }

/// What a link loses for each cycle that a packet waits for it.
Fine stall_in_4096ths(double full_stall, unsigned packets) {
    return fine(4096 * (full_stall / packets) / kFinePerCycle);
}

// The fitted costs are not known to the compiler, so they are converted once.
const Fine kReplyStall = stall_in_4096ths(costs::kReplyStall, costs::kRepliesForFullStall);
const Fine kWriteStall = stall_in_4096ths(costs::kWriteStall, costs::kWritesForFullStall);
const Fine kReplyBuffering = fine(costs::kReplyBuffering);
const Fine kWriteBuffering = fine(costs::kWriteBuffering);
const Fine kEndpointPacket = fine(costs::kEndpointPacketCycles);
const Fine kBankWriteQueue = fine(costs::kBankWriteQueue);
const Fine kChannelTurn = fine(costs::kChannelTurn);
const Fine kPortTimeOf1024Flits = fine(1024 * costs::kCyclesPerFlit);

}  // namespace

Fine Links::port_time(uint32_t bytes) {
    return (flits_of(bytes) * kPortTimeOf1024Flits + 512) / 1024;
}

std::pair<Place, unsigned> Links::output_of(unsigned noc, unsigned link) {
    const unsigned way = link / kRouters;
    const unsigned router = link % kRouters;
    const bool by_column = way * kRouters == kColumnLinks;
    const auto x = static_cast<uint8_t>(by_column ? router / kTorusHeight : router % kTorusWidth);
    const auto y = static_cast<uint8_t>(by_column ? router % kTorusHeight : router / kTorusWidth);
    return {seen_from(noc, {x, y}), way};
}

Fine Links::take_channels(unsigned noc, std::span<const uint16_t> route, Fine length, Fine now) {
    observers_.tell(&Observer::took_channels, noc, route, length);
    auto& channels = channels_[noc];
    Fine start = now;
    for (const uint16_t link : route) {
        const Fine free = std::max(channels[link], now);
        channels[link] = free + length;
        start = std::max(start, free);
    }
    return start;
}

Fine Links::send_request(const Packet& packet, Fine now) {
    return take_channels(packet.noc, Route(packet).links(), kChannelTurn, now);
}

Links::Passage Links::send(const Packet& packet, Fine now) {
    const Route way(packet);
    const std::span<const uint16_t> route = way.links();
    auto& links = links_[packet.noc];
    const Fine length = link_time(packet.bytes);
    const Fine long_wait =
        (packet.is_reply ? costs::kRepliesForFullStall : costs::kWritesForFullStall) * length;
    const Fine stall_rate = packet.is_reply ? kReplyStall : kWriteStall;
    // Only a link that holds the packet up stalls. The host cannot predict which, so it lists
    // them without a branch.
    uint16_t holding[kLongestRoute + 1];
    size_t held = 0;
    Fine start = now;
    for (const uint16_t link : route) {
        const Fine free = std::max(links[link], now);
        links[link] = free + length;
        holding[held] = link;
        held += free > start ? 1 : 0;
        start = std::max(start, free);
    }
    // Replies that wait to enter their tile have channels of their own, and keep its link busy.
    held -= packet.is_reply && held != 0 && holding[held - 1] == route.back() ? 1 : 0;
    for (const uint16_t link : std::span(holding, held)) {
        const Fine stall = std::min(links[link] - length - now, long_wait) * stall_rate / 4096;
        links[link] += stall;
        observers_.tell(&Observer::stalled, packet.noc, link, stall);
    }
    if (!packet.is_reply) {
        start =
            std::max(start, take_channels(packet.noc, route, std::max(length, kChannelTurn), now));
    }
    observers_.tell(&Observer::routed, packet.noc, route, length);

    Fine own_time = port_time(packet.bytes);
    links[route.back()] += own_time - length;
    Fine sent = start + own_time;
    if (packet.bank >= 0) {
        const Fine bank_time = fine(packet.bytes / costs::kBankBytesPerCycle);
        const Fine endpoint_time =
            std::max(bank_time + kEndpointPacket, fine(costs::kEndpointLeastCycles));
        const Fine bank_start = std::max(banks_[packet.bank], now);
        banks_[packet.bank] = bank_start + bank_time;
        if (packet.is_reply) {
            own_time = std::max(own_time, endpoint_time);
            sent = std::max(sent, bank_start + endpoint_time);
        } else {  // A write is acknowledged once there is room for it in the bank's queue.
            Fine& endpoint = endpoints_[packet.noc][packet.bank];
            endpoint = std::max(endpoint, now) + endpoint_time;
            const Fine stored = std::max(endpoint, banks_[packet.bank]);
            sent = std::max(sent, stored - std::min(stored, kBankWriteQueue));
        }
    }

    const Fine buffered = packet.is_reply ? kReplyBuffering : kWriteBuffering;
    return {std::max(now + own_time, sent - std::min(sent, buffered)), sent};
}

Links::Passage Links::multicast(const Packet& packet, Place far_corner, Fine set_up, Fine now) {
    const Place from = seen_from(packet.noc, packet.from);
    const Place near = seen_from(packet.noc, packet.to);
    const Place far = seen_from(packet.noc, far_corner);
    // The trunk passes every branch, and each branch every receiver, so from inside the rectangle
    // they go once round the ring.
    const auto reach = [](unsigned start, unsigned first, unsigned last) {
        return start > first && start <= last ? start - 1 : last;
    };
    const unsigned last_x = reach(from.x, near.x, far.x);
    const unsigned last_y = reach(from.y, near.y, far.y);
    uint16_t tree[3 * kRouters + kWalkRoom];
    uint16_t* end = packet.noc == 0 ? along_row(tree, from.y, from.x, last_x)
                                    : along_column(tree, from.x, from.y, last_y);
    for (unsigned x = near.x; x <= far.x; ++x) {
        end = packet.noc == 0 ? along_column(end, x, from.y, last_y) : end;
        for (unsigned y = near.y; y <= far.y; ++y) {
            *end++ = tile_link(x, y);
        }
    }
    for (unsigned y = near.y; packet.noc == 1 && y <= far.y; ++y) {
        end = along_row(end, y, from.x, last_x);
    }

    auto& links = links_[packet.noc];
    const Fine length = port_time(packet.bytes);
    Fine start = now + set_up;
    for (const uint16_t* link = tree; link != end; ++link) {
        start = std::max(start, links[*link]);
        links[*link] = std::max(links[*link], now) + length;
    }
    observers_.tell(&Observer::routed, packet.noc, std::span<const uint16_t>(tree, end), length);
    return {start + length, start + length};
}

}  // namespace sunfleck::blackhole
