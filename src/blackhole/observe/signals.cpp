#include "blackhole/observe/signals.hpp"

#include <algorithm>

namespace sunfleck::blackhole {
namespace {

/// A signal that came longer than this before the end of a wait is not what ended it.
constexpr Cycles kLongestWakeUp = 64;
/// For one core. Beyond it the oldest are forgotten.
constexpr size_t kMostInFlight = 1024;

}  // namespace

void Signals::add_departure(const Request& request, const std::optional<profile::Path>& path,
                            Cycles arrival) {
    if (request.target_kind == TileKind::kX280) {
        reports_.add({.time = arrival, .path = path});
        return;
    }
    request.for_each_target(card_, [&](TileId tile) {
        if (const unsigned core = card_.index_of(TileKind::kTensix, tile); core < cores_.size()) {
            std::deque<Flight>& flights = cores_[core].in_flight;
            flights.push_back({request.sender, request.cpu, request.remote, path});
            if (flights.size() > kMostInFlight) {
                flights.pop_front();
            }
        }
    });
}

void Signals::add_landing(TileId tile, const Delivery& delivery) {
    const unsigned core = card_.index_of(TileKind::kTensix, tile);
    if (delivery.is_answer() || core >= cores_.size()) {
        return;
    }
    Signal signal{delivery.time, delivery.address, std::max<uint32_t>(delivery.bytes, 4)};
    std::deque<Flight>& flights = cores_[core].in_flight;
    const auto is_it = [&](const Flight& flight) {
        return flight.sender == delivery.sender && flight.cpu == delivery.cpu &&
               flight.address == delivery.address;
    };
    if (card_.index_of(TileKind::kX280, delivery.sender) < card_.tiles(TileKind::kX280)) {
        // A dispatcher is taken to act on the last thing that it has heard.
        signal.is_from_dispatcher = true;
        if (const Signal* report =
                reports_.find([&](const Signal& each) { return each.time <= delivery.time; })) {
            signal.path = report->path;
        }
    } else if (const auto flight = std::ranges::find_if(flights, is_it); flight != flights.end()) {
        signal.path = std::move(flight->path);
        flights.erase(flight);
    }
    cores_[core].given.add(std::move(signal));
}

void Signals::add_store(unsigned core, const profile::PathTracker& sibling, Cycles time,
                        uint32_t address) {
    cores_[core].given.add({time, address, sizeof(uint32_t), &sibling});
}

const Signals::Signal* Signals::ending(unsigned core, Cycles start, Cycles end,
                                       std::optional<uint32_t> address) const {
    if (core >= cores_.size()) {
        return nullptr;
    }
    const auto fits = [&](const Signal& signal) {
        return signal.time >= start && signal.time <= end && end - signal.time <= kLongestWakeUp &&
               (!address || *address - signal.address < signal.bytes);
    };
    const Signal* const word = cores_[core].given.find(fits);
    const Signal& pages = cores_[core].hand_over;
    return pages.sibling != nullptr && fits(pages) && (word == nullptr || word->time < pages.time)
               ? &pages
               : word;
}

}  // namespace sunfleck::blackhole
