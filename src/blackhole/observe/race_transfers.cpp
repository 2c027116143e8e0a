// Transfers: what they touch, what they signal, and when they are certain to be over.
#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

using namespace device;
using Kind = Request::Kind;
using Target = Request::Target;

/// Beyond this many ends of transfers without a barrier, the older half counts as over.
constexpr size_t kMostFlights = 4096;

void list_targets(const Request& request, unsigned sender, Grid grid, std::vector<unsigned>& list) {
    list.clear();
    if (request.target == Target::kCore) {
        list.push_back(request.index);
    } else if (request.target == Target::kBank) {
        list.push_back(Span::kFirstBank + request.index);
    } else if (request.target == Target::kRectangle) {
        const CoreRange& range = request.rectangle;
        for (unsigned row = range.first_row; row <= range.last_row; ++row) {
            for (unsigned column = range.first_column; column <= range.last_column; ++column) {
                if (const unsigned core = row * grid.columns + column;
                    core != sender || (request.flags & kLoopback) != 0) {
                    list.push_back(core);
                }
            }
        }
    }
}

bool is_shadowed(const Span& span) { return span.address >= kFirmwareBytes; }

}  // namespace

// Mostly nothing, sometimes about a transfer's latency, and now and then far longer.
Cycles RaceChecker::delay() {
    if (options_.schedule == 0) {
        return 0;
    }
    const uint64_t bits = random_();
    return (bits >> 8) % (bits % 32 == 0 ? 16384 : bits % 4 == 1 ? 1024 : 1);
}

// Packets keep their order on a route, and only there. A multicast shares the routes of all.
void RaceChecker::postpone(Processor& cpu, Request& request) {
    cpu.now += delay();
    request.time = cpu.now + delay();
    auto& departures = state_of(cpu).departures;
    for (const unsigned target : targets_) {
        request.time = std::max(request.time, departures[{request.noc(), target}] + 1);
    }
    if (targets_.empty()) {
        request.time = cpu.now;
    }
    for (const unsigned target : targets_) {
        departures[{request.noc(), target}] = request.time;
    }
}

void RaceChecker::issue(Processor& cpu, Request& request) {
    const unsigned core = cpu.tensix.index;
    list_targets(request, core, card_.grid(), targets_);
    if (options_.schedule != 0) {
        postpone(cpu, request);
    }
    const Span local{core, request.local, request.bytes};
    const auto remote = [&](unsigned target) {
        return Span{target, request.remote, request.bytes};
    };
    if (request.target == Target::kDispatcher) {
        dispatcher_.join(publish(cpu));
    } else if (request.kind == Kind::kRead) {
        const Span source = remote(targets_[0]);
        if (request.bytes <= kSignalBytes && !source.in_dram()) {
            std::vector<Span>& polled = state_of(cpu).polled[request.noc()];
            polled.resize(std::min(polled.size(), kMostFlights));
            polled.push_back(source);
        }
        fly(cpu, request, source, Use::kReadSource, core);
        fly(cpu, request, local, Use::kReadTarget, core);
    } else if (!targets_.empty()) {
        if (request.kind == Kind::kWrite) {
            fly(cpu, request, local, Use::kWriteSource, targets_[0]);
        } else if (request.local != 0 && is_shadowed(local)) {
            write(cpu, local, stamp_of(cpu, Use::kStore, cpu.site));
        }
        for (const unsigned target : targets_) {
            if (request.kind == Kind::kAdd) {
                word_at(target, request.remote).is_flag = true;
            }
            fly(cpu, request, remote(target), Use::kWriteTarget, target);
        }
        if (request.target != Target::kBank && request.bytes <= kSignalBytes) {
            send_signal(cpu, request, targets_);
        }
    }
}

void RaceChecker::fly(Processor& cpu, const Request& request, const Span& span, Use use,
                      unsigned target) {
    if (!is_shadowed(span)) {
        return;
    }
    CpuState& state = state_of(cpu);
    Stamp stamp = stamp_of(cpu, use, cpu.site);
    if (state.flights.size() == kMostFlights) {
        const auto kept = state.flights.begin() + kMostFlights / 2;
        std::for_each(state.flights.begin(), kept,
                      [&](Flight& flight) { restamp(flight, stamp.actor, stamp.step); });
        state.flights.erase(state.flights.begin(), kept);
    }
    stamp.in_flight = 1;
    stamp.step = state.transfers = state.transfers % Stamp::kLastStep + 1;
    if (use == Use::kReadTarget || use == Use::kWriteTarget) {
        write(cpu, span, stamp);
        if (use == Use::kWriteTarget && span.in_dram()) {
            written_tensors_.insert(request.value);
        }
    } else if (const uint32_t unwritten = read(cpu, span, stamp); unwritten != 0) {
        const bool is_output = use == Use::kWriteSource && request.target == Target::kBank;
        judge_unwritten(cpu, span, stamp, is_output && unwritten == span.bytes);
    }
    state.flights.push_back(
        {span, stamp, static_cast<uint8_t>(request.noc()), request.tag, uint8_t(target)});
}

void RaceChecker::restamp(Flight& flight, unsigned actor, int32_t step) {
    const Stamp old = flight.stamp;
    flight.stamp.in_flight = 0;
    flight.stamp.actor = actor;
    flight.stamp.step = step;
    const Stamp fresh = flight.stamp;
    const bool writes = old.is(Use::kReadTarget) || old.is(Use::kWriteTarget);
    shadows_[flight.span.memory].for_each(
        flight.span.address, flight.span.bytes, [&](Cell& cell, uint32_t, uint32_t) {
            if (writes) {
                cell.write = cell.write == old ? fresh : cell.write;
            } else {
                std::replace(cell.reads.begin(), cell.reads.end(), old, fresh);
            }
        });
}

// Whoever sees the signal knows that the earlier writes on its route, and its own, have landed.
void RaceChecker::send_signal(Processor& cpu, const Request& request,
                              const std::vector<unsigned>& targets) {
    CpuState& state = state_of(cpu);
    const unsigned route = kRoles + static_cast<unsigned>(cpu.role);
    advance(state.route_step);
    std::erase_if(state.flights, [&](Flight& flight) {
        const bool lands = flight.stamp.is(Use::kWriteTarget);
        if (flight.stamp.in_flight == 0 || (!lands && !flight.stamp.is(Use::kWriteSource)) ||
            flight.noc != request.noc() ||
            std::find(targets.begin(), targets.end(), flight.target) == targets.end()) {
            return false;
        }
        restamp(flight, cpu.tensix.index * Knowledge::kActorsPerCore + route, state.route_step);
        return lands;  // A source stays, since a flush frees it too.
    });
    Knowledge knows = publish(cpu);
    knows.at(route) = state.route_step;
    for (const unsigned target : targets) {
        for (uint32_t offset = 0; offset < request.bytes; offset += 4) {
            word_at(target, request.remote + offset);
        }
        cores_[target].arriving.push_back({cpu.tensix.index, request.cpu, request.remote, knows});
    }
}

void RaceChecker::land(unsigned core, const Delivery& delivery) {
    const bool is_data = delivery.kind == Delivery::Kind::kWriteData;
    if (delivery.kind == Delivery::Kind::kReadData || delivery.kind == Delivery::Kind::kOldValue ||
        (is_data && delivery.bytes > kSignalBytes && delivery.address >= kFirmwareBytes)) {
        return;
    }
    std::vector<Signal>& arriving = cores_[core].arriving;
    const auto signal = std::find_if(arriving.begin(), arriving.end(), [&](const Signal& sent) {
        return sent.core == delivery.sender && sent.cpu == delivery.cpu &&
               sent.address == delivery.address;
    });
    if (signal == arriving.end()) {
        word_at(core, delivery.address).knows = dispatcher_;
        return;
    }
    if (delivery.kind == Delivery::Kind::kAdd) {
        Knowledge& counted = word_at(core, delivery.address).knows;
        // An addition that returns the old value may be taking a lock.
        if (delivery.bytes != 0) {
            std::vector<Knowledge>& answers = cores_[signal->core].cpus[signal->cpu].answers;
            answers.resize(std::min(answers.size(), kMostFlights));
            answers.push_back(counted);
        }
        counted.join(signal->knows);
    } else {
        for (uint32_t offset = 0; offset < (is_data ? delivery.bytes : 4); offset += 4) {
            word_at(core, delivery.address + offset).knows = signal->knows;
        }
    }
    arriving.erase(signal);
}

void RaceChecker::passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) {
    CpuState& state = state_of(cpu);
    const unsigned noc = flags & kOnNoc1;
    const Stamp now = stamp_of(cpu, Use::kLoad, 0);
    const auto covers = [&](const Flight& flight) {
        if (flight.stamp.is(Use::kWriteTarget)) {
            return (flags & kWritesAcknowledged) != 0;
        }
        if (flight.stamp.is(Use::kWriteSource)) {
            return (flags & (kWritesLeft | kWritesAcknowledged | kPostedWritesLeft)) != 0;
        }
        return (flags & kReadsLanded) != 0 && (tag == kEveryTag || flight.tag == tag);
    };
    std::erase_if(state.flights, [&](Flight& flight) {
        const bool over = flight.noc == noc && covers(flight);
        if (over) {
            restamp(flight, now.actor, now.step);
        }
        return over;
    });
    if ((flags & (kWritesAcknowledged | kAtomicsAcknowledged)) != 0) {
        state.knows.at(kRoles + static_cast<unsigned>(cpu.role)) = state.route_step;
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
                learn_from(cpu, span.memory, span.address + offset);
            }
        }
        state.polled[noc].clear();
    }
    cpu.now += delay();
}

}  // namespace sunfleck::blackhole::checker
