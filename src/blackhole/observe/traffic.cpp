#include "blackhole/observe/traffic.hpp"

#include <algorithm>

namespace sunfleck::blackhole {
namespace {

profile::Way way_of(const Request& request) {
    using enum profile::Way;
    const bool bank = request.is_for_dram();
    if (request.kind == Request::Kind::kRead) {
        return bank ? kReadBank : kReadCore;
    }
    if (request.is_multicast) {
        return kMulticast;
    }
    return bank ? kWriteBank : request.kind == Request::Kind::kWrite ? kWriteCore : kSignalCore;
}

}  // namespace

Traffic::Traffic(profile::Record& record, const CardMap& card, Cycles from)
    : record_(record), card_(card), from_(from), cores_(card.grid.cores()) {
    const Grid grid = card.grid;
    for (unsigned core = 0; core < grid.cores(); ++core) {
        record.places.push_back({grid.place(core).x, grid.place(core).y});
    }
}

void Traffic::add_packet(const Request& request, Cycles departure, Cycles arrival) {
    Load& load = nocs_[request.noc()];
    load.bytes += request.bytes;
    if (arrival > load.active_until) {
        load.active += arrival - std::max(departure, load.active_until);
        load.active_until = arrival;
    }
    crowding_.advance(departure);
    if (request.is_for_dram()) {
        const unsigned bank = card_.index_of(TileKind::kDram, request.target);
        load.bank_bytes[bank] += request.bytes;
        crowding_.demand().banks[bank] += fine(request.bytes / costs::kBankBytesPerCycle);
        crowding_.demand().endpoints[request.noc()][bank] += fine(costs::kEndpointLeastCycles);
    }
    if (arrival <= from_ || request.kind == Request::Kind::kOldValue ||
        (request.target_kind != TileKind::kTensix && !request.is_for_dram())) {
        return;
    }
    Issuer& issuer = cores_[card_.index_of(TileKind::kTensix, request.sender)];
    if (issuer.room == 0) {
        ++record_.transfers_left_out;
        return;
    }
    --issuer.room;
    const profile::Way way = way_of(request);
    const CoreRange& range = request.rectangle;
    const unsigned other = way == profile::kMulticast
                               ? range.last_row * card_.grid.columns + range.last_column
                               : card_.index_of(request.target_kind, request.target);
    record_.transfers.push_back(
        {issuer.tracks[request.cpu], way, other, request.bytes, request.time, arrival});
}

void Traffic::show_clusters() {
    record_.places.resize(card_.grid.cores());
    for (unsigned cluster = 0; cluster < card_.tiles(TileKind::kX280); ++cluster) {
        record_.places.push_back({x280_place(cluster).x, x280_place(cluster).y});
    }
    record_.first_cluster = card_.grid.cores();
}

void Traffic::finish() {
    crowding_.finish(record_);
    for (const auto& [way, load] : crossings_) {
        record_.ethernet.push_back({way.first, way.second, load.first, whole_cycles(load.second)});
    }
    for (unsigned number = 0; number < nocs_.size(); ++number) {
        const Load& load = nocs_[number];
        profile::Noc& noc = record_.nocs.emplace_back(profile::Noc{load.active, load.bytes});
        for (unsigned link = 0; link < Links::kLinks; ++link) {
            if (load.links[link] != 0) {
                const auto [router, way] = Links::output_of(number, link);
                noc.links.push_back({router.x, router.y, way, whole_cycles(load.links[link])});
            }
        }
        for (unsigned bank = 0; bank < device::kDramBanks; ++bank) {
            const Place place = dram_place(bank, number);
            const uint64_t bytes = load.bank_bytes[bank];
            const double cycles = static_cast<double>(bytes) / costs::kBankBytesPerCycle;
            noc.banks.push_back({place.x, place.y, bytes, static_cast<uint64_t>(cycles)});
            record_.memory_bytes += bytes;
        }
    }
}

}  // namespace sunfleck::blackhole
