#include "blackhole/observe/signals.hpp"

#include <algorithm>

namespace sunfleck::blackhole {
namespace {

/// A signal that came longer than this before the end of a wait is not what ended it.
constexpr Cycles kLongestWakeUp = 64;
/// For one core. Beyond it the oldest are forgotten.
constexpr size_t kMostInFlight = 1024;

}  // namespace

void Signals::put(std::deque<Flight>& flights, Flight flight) {
    flights.push_back(std::move(flight));
    if (flights.size() > kMostInFlight) {
        flights.pop_front();
    }
}

std::optional<profile::Path> Signals::take(std::deque<Flight>& flights, TileId sender, uint8_t cpu,
                                           uint32_t mark) {
    const auto found = std::ranges::find_if(flights, [&](const Flight& flight) {
        return flight.sender == sender && flight.cpu == cpu && flight.mark == mark;
    });
    if (found == flights.end()) {
        return std::nullopt;
    }
    std::optional<profile::Path> path = std::move(found->path);
    flights.erase(found);
    return path;
}

bool Signals::is_signal(const Request& request) const {
    const auto is_core = [&](TileId tile) {
        return card_.index_of(TileKind::kTensix, tile) < cores_.size();
    };
    return request.kind != Request::Kind::kRead && request.kind != Request::Kind::kOldValue &&
           is_core(request.sender) &&
           (request.is_multicast || is_core(request.target) || is_dispatcher(request.target));
}

void Signals::add_issue(const Request& request, const profile::PathTracker& sender) {
    if (is_signal(request)) {
        put(cores_[card_.index_of(TileKind::kTensix, request.sender)].leaving,
            {request.sender, request.cpu, request.serial, sender.up_to(request.time)});
    }
}

void Signals::add_departure(const Request& request, Cycles arrival) {
    if (!is_signal(request)) {
        return;
    }
    const std::optional<profile::Path> path =
        take(cores_[card_.index_of(TileKind::kTensix, request.sender)].leaving, request.sender,
             request.cpu, request.serial);
    request.for_each_target(card_, [&](TileId tile) {
        if (is_dispatcher(tile)) {
            reports_.add({.time = arrival, .path = path});
        } else {
            put(cores_[card_.index_of(TileKind::kTensix, tile)].arriving,
                {request.sender, request.cpu, request.remote, path});
        }
    });
}

void Signals::add_landing(TileId tile, const Delivery& delivery) {
    const unsigned core = card_.index_of(TileKind::kTensix, tile);
    if (delivery.is_answer() || core >= cores_.size()) {
        return;
    }
    Signal signal{delivery.time, delivery.address, std::max<uint32_t>(delivery.bytes, 4)};
    signal.is_from_dispatcher = is_dispatcher(delivery.sender);
    // A dispatcher is taken to act on the last thing that it has heard.
    const auto is_heard = [&](const Signal& report) { return report.time <= delivery.time; };
    if (!signal.is_from_dispatcher) {
        signal.path = take(cores_[core].arriving, delivery.sender, delivery.cpu, delivery.address);
    } else if (const Signal* report = reports_.find(is_heard)) {
        signal.path = report->path;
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
