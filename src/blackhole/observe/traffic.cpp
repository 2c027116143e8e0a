#include "blackhole/observe/traffic.hpp"

#include <algorithm>

namespace sunfleck::blackhole {
namespace {

/// As WAYS in python/sunfleck/_profile/model.py.
enum Way : uint8_t { kReadBank, kReadCore, kWriteBank, kWriteCore, kSignalCore, kMulticast };

Way way_of(const Request& request) {
    const bool bank = request.target == Request::Target::kBank;
    if (request.kind == Request::Kind::kRead) {
        return bank ? kReadBank : kReadCore;
    }
    if (request.target == Request::Target::kRectangle) {
        return kMulticast;
    }
    return bank ? kWriteBank : request.kind == Request::Kind::kWrite ? kWriteCore : kSignalCore;
}

}  // namespace

Traffic::Traffic(profile::Record& record, Grid grid, Cycles from)
    : record_(record), grid_(grid), from_(from), cores_(grid.cores()) {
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
    if (request.target == Request::Target::kBank) {
        load.bank_bytes[request.index] += request.bytes;
    }
    if (arrival <= from_ || request.kind == Request::Kind::kOldValue ||
        request.target == Request::Target::kDispatcher) {
        return;
    }
    Issuer& issuer = cores_[request.core];
    if (issuer.room == 0) {
        ++record_.transfers_left_out;
        return;
    }
    --issuer.room;
    const Way way = way_of(request);
    const CoreRange& range = request.rectangle;
    const unsigned other =
        way == kMulticast ? range.last_row * grid_.columns + range.last_column : request.index;
    record_.transfers.push_back(
        {issuer.tracks[request.cpu], way, other, request.bytes, request.time, arrival});
}

void Traffic::finish() {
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
