// The network's part of a profile: the load on each link and bank, and the first transfers.
#pragma once

#include <map>
#include <span>

#include "blackhole/chip/core_image.hpp"
#include "blackhole/noc/links.hpp"
#include "blackhole/noc/transfer.hpp"
#include "blackhole/observe/crowding.hpp"
#include "report/profile_record.hpp"

namespace sunfleck::blackhole {

class Traffic {
public:
    /// Transfers that end by `from` stay out of the timeline.
    Traffic(profile::Record& record, const CardMap& card, Cycles from);

    /// The timeline takes this many of the core's transfers.
    void allow(unsigned core, size_t transfers) { cores_[core].room = transfers; }
    void name_track(unsigned core, unsigned role, uint32_t track) {
        cores_[core].tracks[role] = track;
    }

    /// A packet holds each link of `route` for `length`.
    void add_route(unsigned noc, std::span<const uint16_t> route, Fine length) {
        for (const uint16_t link : route) {
            nocs_[noc].links[link] += length;
            crowding_.demand().links[noc][link] += length;
        }
    }
    /// For what holds a link beside the packets' own lengths.
    Crowding::Demand& demand() { return crowding_.demand(); }
    /// Packets come in the order of their departure.
    void add_packet(const Request& request, Cycles departure, Cycles arrival);

    /// The same for a link to another card.
    void add_crossing(unsigned to_card, unsigned link, uint32_t bytes, Fine length) {
        crossings_[{to_card, link}].first += bytes;
        crossings_[{to_card, link}].second += length;
    }
    /// Gives the X280 clusters their places, after the cores.
    void show_clusters();

    /// Completes the record.
    void finish();

private:
    struct Load {
        std::array<Fine, Links::kLinks> links{};
        std::array<uint64_t, device::kDramBanks> bank_bytes{};
        uint64_t bytes = 0;
        Cycles active = 0;
        Cycles active_until = 0;
    };
    struct Issuer {
        size_t room = 0;
        std::array<uint32_t, kRoles> tracks{};
    };

    profile::Record& record_;
    const CardMap card_;
    const Cycles from_;
    std::vector<Issuer> cores_;
    std::array<Load, 2> nocs_;
    Crowding crowding_;
    /// By card and link: bytes, and time.
    std::map<std::pair<unsigned, unsigned>, std::pair<uint64_t, Fine>> crossings_;
};

}  // namespace sunfleck::blackhole
