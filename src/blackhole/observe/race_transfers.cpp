// Transfers: what they touch, what they signal, and when they are certain to be over.
#include <cstring>

#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

using namespace device;
using Kind = Request::Kind;

/// Beyond this many ends of transfers without a barrier, the older half counts as over.
constexpr size_t kMostFlights = 4096;

}  // namespace

void RaceChecker::issuing(Processor& cpu, Request& request) {
    settle_store();
    state_of(cpu).before_load.reset();
    if (request.target_kind == TileKind::kX280) {
        return clusters_.at(request.target).join(share(cpu));
    }
    const TileId core = cpu.tile();
    const Span local{core, request.local, request.bytes};
    state_of(cpu).lane = request.lane();
    if (request.is_for_dram()) {
        shadows_[request.target].prefetch(request.remote);
        shadows_[core].prefetch(request.local);
    }
    if (request.kind == Kind::kRead) {
        const Span source{request.target, request.remote, request.bytes};
        if (request.bytes <= kSignalBytes && !in_dram(source)) {
            std::vector<Span>& polled = state_of(cpu).polled[request.noc()];
            polled.resize(std::min(polled.size(), kMostFlights));
            polled.push_back(source);
        }
        if (source.tile == core && (!is_shadowed(source) || in_own_buffer(source))) {
            cores_[core].padding.add(stamp_of(cpu, Use::kReadTarget, cpu.site()));
        }
        fly(cpu, request, source, Use::kReadSource, core);
        fly(cpu, request, local, Use::kReadTarget, core);
        return;
    }
    targets_.clear();
    request.for_each_target(cpu.tensix.map, [&](TileId target) { targets_.push_back(target); });
    const bool signals = !request.is_for_dram() && request.bytes <= kSignalBytes;
    if (signals) {
        signal_to_semaphores(cpu, request);
    }
    if (request.kind == Kind::kWrite) {
        fly(cpu, request, local, Use::kWriteSource, targets_.front());
    } else if (request.local != 0 && is_shadowed(local)) {
        write(cpu, local, stamp_of(cpu, Use::kStore, cpu.site()));
    }
    for (const TileId target : targets_) {
        if (request.kind == Kind::kAdd) {
            word_at(target, request.remote).is_flag = true;
        }
        fly(cpu, request, {target, request.remote, request.bytes}, Use::kWriteTarget, target);
    }
    if (signals) {
        send_signal(cpu, request);
    }
}

void RaceChecker::fly(Processor& cpu, const Request& request, const Span& span, Use use,
                      TileId target) {
    if (!is_shadowed(span) && (use != Use::kWriteSource || !is_in_semaphores(span.address))) {
        return;
    }
    CpuState& state = state_of(cpu);
    Stamp stamp = stamp_of(cpu, use, cpu.site());
    if (state.flights.size() == kMostFlights) {
        const auto kept = state.flights.begin() + kMostFlights / 2;
        std::for_each(state.flights.begin(), kept,
                      [&](Flight& flight) { restamp(flight, stamp.actor, stamp.step); });
        state.flights.erase(state.flights.begin(), kept);
    }
    if (in_dram(span)) {
        caches_.note_outside(span.tile, span.address, span.bytes, use == Use::kWriteTarget, &cpu);
    }
    const int32_t issued_at = stamp.step;
    stamp.in_flight = 1;
    stamp.step = state.transfers = state.transfers % Stamp::kLastStep + 1;
    if (use == Use::kReadTarget || use == Use::kWriteTarget) {
        write(cpu, span, stamp);
        if (in_dram(span) && !cpu.tensix.memories.knows_tensors) {
            note_unplaced_write(cpu, span);
        }
    } else if (const uint32_t unwritten = read(cpu, span, stamp); unwritten != 0) {
        const bool is_output = use == Use::kWriteSource && request.is_for_dram();
        judge_unwritten(cpu, span, stamp, is_output && unwritten == span.bytes);
    }
    state.flights.push_back({span, stamp, issued_at, target, state.lane, request.tag,
                             (request.flags & kPosted) != 0 && request.kind != Kind::kAdd});
}

RaceChecker::Flight* RaceChecker::flight_of(Stamp stamp) {
    std::vector<Flight>& flights =
        cores_[stamp.core()].cpus[static_cast<int>(stamp.role())].flights;
    const auto found = std::find_if(flights.rbegin(), flights.rend(),
                                    [&](const Flight& each) { return each.stamp == stamp; });
    return found != flights.rend() ? &*found : nullptr;
}

// A tile has stored a write before it takes the next request of the same lane.
bool RaceChecker::follows_in_lane(const KernelCpu& cpu, Stamp stamp, Stamp earlier) {
    if (!earlier.is(Use::kWriteTarget) ||
        !(stamp.is(Use::kWriteTarget) || stamp.is(Use::kReadSource))) {
        return false;
    }
    const CpuState& state = state_of(cpu);
    Flight* const flight = earlier.in_flight != 0 ? flight_of(earlier) : nullptr;
    if (flight == nullptr) {
        // A signal has taken it over, and its lane is known only if that was the latest.
        const unsigned place = earlier.actor % Knowledge::kActorsPerCore;
        if (place < kRoles) {
            return true;
        }
        const Route& route = cores_[earlier.core()].routes[place - kRoles];
        return place == route_of(cpu) &&
               (static_cast<int32_t>(earlier.step) < route.step - 1 || route.lane == state.lane);
    }
    flight->is_read_back |= flight->lane == state.lane && stamp.is(Use::kReadSource);
    return flight->lane == state.lane;
}

void RaceChecker::restamp(Flight& flight, unsigned actor, int32_t step) {
    const Stamp old = flight.stamp;
    flight.stamp.in_flight = 0;
    flight.stamp.actor = actor;
    flight.stamp.step = step;
    const Stamp fresh = flight.stamp;
    const bool writes = old.is(Use::kReadTarget) || old.is(Use::kWriteTarget);
    shadows_[flight.span.tile].for_each(
        flight.span.address, flight.span.bytes, [&](Cell& cell, uint32_t, uint32_t) {
            if (writes) {
                cell.write = cell.write == old ? fresh : cell.write;
            } else {
                std::replace(cell.reads.begin(), cell.reads.end(), old, fresh);
            }
        });
}

unsigned RaceChecker::route_of(const KernelCpu& cpu) {
    const CpuState& state = state_of(cpu);
    return state.usual_lane.value_or(state.lane) == state.lane ? kRoles + cpu.number()
                                                               : Stamp::kSharedRoute;
}

// Whoever sees the signal knows that the earlier writes to its tile in its lane, and its own,
// have landed.
void RaceChecker::send_signal(Processor& cpu, const Request& request) {
    CpuState& state = state_of(cpu);
    const unsigned place = route_of(cpu);
    state.usual_lane = state.usual_lane.value_or(state.lane);
    Route& route = cores_[cpu.tile()].routes[place - kRoles];
    // The writes ahead get a step of their own, since another barrier may cover them than the
    // signal.
    advance(route.step);
    const int32_t ahead = route.step;
    advance(route.step);
    route.lane = state.lane;
    Confirmable& confirmable =
        state.confirmable[place == Stamp::kSharedRoute ? 1 : 0][request.noc()];
    const bool adds = request.kind == Kind::kAdd;
    if (adds) {
        confirmable.addition = route.step;
    } else if ((request.flags & kPosted) == 0) {
        confirmable.write = confirmable.write_by_tag[request.tag] = route.step;
    }
    std::erase_if(state.flights, [&](Flight& flight) {
        const bool lands = flight.stamp.is(Use::kWriteTarget);
        if (flight.stamp.in_flight == 0 || (!lands && !flight.stamp.is(Use::kWriteSource)) ||
            flight.lane != state.lane ||
            std::find(targets_.begin(), targets_.end(), flight.target) == targets_.end()) {
            return false;
        }
        const bool is_the_signal =
            lands && flight.span.address == request.remote && flight.span.bytes == request.bytes;
        if (lands && !is_the_signal && !flight.is_posted) {
            for (int32_t* step : {&confirmable.write, &confirmable.write_by_tag[flight.tag]}) {
                *step = std::max(*step, ahead);
            }
        }
        restamp(flight, cpu.tile() * Knowledge::kActorsPerCore + place,
                is_the_signal ? route.step : ahead);
        return lands;  // A source stays, since a flush frees it too.
    });
    Knowledge knows = share(cpu);
    knows.at(place) = route.step;
    for (const TileId target : targets_) {
        for (uint32_t offset = 0; offset < request.bytes; offset += 4) {
            word_at(target, request.remote + offset);
        }
        l1s_[target].arriving.push_back({cpu.tile(), request.cpu, request.remote, knows});
    }
}

void RaceChecker::landing(TileId tile, const Delivery& delivery) {
    settle_store();
    const bool is_data = delivery.kind == Delivery::Kind::kWriteData;
    if (delivery.is_answer() || (is_data && delivery.bytes > kSignalBytes &&
                                 is_shadowed({tile, delivery.address, delivery.bytes}))) {
        return;
    }
    std::vector<Signal>& arriving = l1s_[tile].arriving;
    const auto signal = std::find_if(arriving.begin(), arriving.end(), [&](const Signal& sent) {
        return sent.core == delivery.sender && sent.cpu == delivery.cpu &&
               sent.address == delivery.address;
    });
    if (signal == arriving.end()) {
        // A core's own write here is too long to be a signal, or else the core has been halted
        // since.
        const auto cluster = clusters_.find(delivery.sender);
        word_at(tile, delivery.address).knows =
            cluster != clusters_.end() ? cluster->second : host_;
        return;
    }
    const bool adds = delivery.kind == Delivery::Kind::kAdd;
    for (uint32_t offset = 0; offset < (is_data ? delivery.bytes : 4); offset += 4) {
        Word& word = word_at(tile, delivery.address + offset);
        uint32_t value = delivery.word;
        if (word.semaphore != nullptr) {
            const uint32_t old_value = tensix_[tile]->word((delivery.address + offset) & ~3U);
            if (is_data) {
                std::memcpy(&value, delivery.data + offset, std::min(4U, delivery.bytes - offset));
            }
            note_old_level(word, old_value, value += adds ? old_value : 0);
        }
        // An addition that returns the old value may be taking a lock.
        if (delivery.old_value_address != 0) {
            std::vector<Knowledge>& answers = cores_[signal->core].cpus[signal->cpu].answers;
            answers.resize(std::min(answers.size(), kMostFlights));
            answers.push_back(word.knows);
        }
        adds ? word.knows.join(signal->knows) : void(word.knows = signal->knows);
        if (word.semaphore != nullptr) {
            note_level(word, value);
        }
    }
    arriving.erase(signal);
}

void RaceChecker::passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) {
    settle_store();
    CpuState& state = state_of(cpu);
    const unsigned noc = flags & kOnNoc1;
    const Stamp now = stamp_of(cpu, Use::kLoad, 0);
    const auto covers = [&](const Flight& flight) {
        if (flight.stamp.is(Use::kWriteTarget)) {
            return (flags & (flight.is_posted ? 0U : kWritesAcknowledged)) != 0 ||
                   (flight.is_read_back && (flags & kReadsLanded) != 0);
        }
        return (flags & (flight.stamp.is(Use::kWriteSource) ? flushes_of(flight.is_posted, tag)
                                                            : kReadsLanded)) != 0;
    };
    std::erase_if(state.flights, [&](Flight& flight) {
        const bool over = (flight.lane & kOnNoc1) == noc &&
                          (tag == kEveryTag || flight.tag == tag) && covers(flight);
        if (over) {
            restamp(flight, now.actor, now.step);
            auto& late = state.fenced_late;
            if (flight.issued_at != static_cast<int32_t>(now.step) &&
                late[state.late_fences % late.size()].first != flight.stamp) {
                late[++state.late_fences % late.size()] = {flight.stamp, flight.issued_at};
            }
        }
        return over;
    });
    for (const bool is_shared : {false, true}) {
        const Confirmable& steps = state.confirmable[is_shared ? 1 : 0][noc];
        int32_t& known = state.knows.at(is_shared ? Stamp::kSharedRoute : kRoles + cpu.number());
        known = std::max({known, (flags & kAtomicsAcknowledged) != 0 ? steps.addition : 0,
                          (flags & kWritesAcknowledged) == 0 ? 0
                          : tag == kEveryTag                 ? steps.write
                                                             : steps.write_by_tag[tag]});
    }
    if ((flags & kAtomicsAcknowledged) != 0) {
        for (const Knowledge& answer : state.answers) {
            state.knows.join(answer);
        }
        state.answers.clear();
    }
    if ((flags & kReadsLanded) != 0) {
        for (const Span& span : state.polled[noc]) {
            for (uint32_t offset = 0; offset < span.bytes; offset += 4) {
                learn_from(cpu, span.tile, span.address + offset);
            }
        }
        state.polled[noc].clear();
    }
}

}  // namespace sunfleck::blackhole::checker
