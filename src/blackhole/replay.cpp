#include "blackhole/replay.hpp"

#include <bit>

#include "base/prefetch.hpp"

namespace sunfleck::blackhole {
namespace {

/// CPUs that pass a stamp to and fro are a hand-over or two apart. But one may wait for a page that
/// others push and pop, and be many laps of the buffer from them.
template <Step::Kind kKind>
bool has_time(const Stamp& stamp, const Tape::Entry& entry) {
    return kKind == Step::Kind::kTake ? ((stamp.timed - entry.amount) & 0x8000) == 0
                                      : ((stamp.timed - entry.given) & 0x10) == 0;
}

}  // namespace

Replay::Replay(std::span<Tensix* const> cores, bool is_timed)
    : cursors_(cores.size() * kRoles), is_timed_(is_timed) {
    // The replay hops from tape to tape, so they share a few huge pages. The odd cache line between
    // two keeps them out of each other's sets.
    constexpr size_t kStride = Tape::kEntries + 8;
    tapes_ = os::Mapping::anonymous(cursors_.size() * kStride * sizeof(Tape::Entry));
    tapes_.prefer_huge_pages();
    auto* entries = reinterpret_cast<Tape::Entry*>(tapes_.data());
    for (Tensix* core : cores) {
        for (Processor& cpu : core->cpus()) {
            cpu.tape().entries = std::exchange(entries, entries + kStride);
        }
    }
}

void Replay::begin(Processor& cpu, Network& network) {
    const Tape& tape = cpu.tape();
    Cursor& cursor = cursor_of(cpu);
    cursor = {.entries = tape.entries,
              .stamps = cpu.tensix.stamps(),
              .now = tape.opened_at,
              .effort = cpu.effort(),
              .next = cursor.next,
              .end = cursor.next,
              .serial = cpu.transfers.issued,
              .first_bank = cpu.tensix.map.tile(TileKind::kDram, 0),
              .tile = cpu.tile(),
              .role = static_cast<uint8_t>(cpu.role),
              .is_listed = cursor.is_listed,
              .network = &network,
              .cpu = &cpu};
    for (unsigned noc = 0; noc < cursor.nocs.size(); ++noc) {
        cursor.nocs[noc].take_times_of(cpu.transfers.nocs[noc]);
    }
    note_dry(cursor);
}

void Replay::note_dry(Cursor& cursor) {
    if (!std::exchange(cursor.is_listed, true)) {
        dry_.push_back(&cursor);
    }
    stop_at = std::min(stop_at, cursor.now);
}

void Replay::extend(Cursor& cursor, uint32_t end) {
    const bool was_dry = cursor.is_dry();
    cursor.end = end;
    if (was_dry && !cursor.is_dry()) {
        follow_all(cursor);
    }
}

void Replay::finish(Cursor& cursor) {
    Processor& cpu = *std::exchange(cursor.cpu, nullptr);
    for (unsigned noc = 0; noc < cursor.nocs.size(); ++noc) {
        cpu.transfers.nocs[noc].take_times_of(cursor.nocs[noc]);
    }
    cpu.transfers.issued = cursor.serial;
    cpu.fall_in_step(cursor.now, cursor.effort);
}

void Replay::abandon(const Processor& cpu) {
    cursor_of(cpu) = {.is_listed = cursor_of(cpu).is_listed};
}

void Replay::sent(const Request& request, Cycles left, Cycles over) {
    Cursor& cursor = cursors_[request.sender * kRoles + request.cpu];
    NocCounters& noc = cursor.nocs[request.noc()];
    if (request.kind == Request::Kind::kRead) {
        noc.note_landing(over);
    } else {
        noc.note_departure(request.flags, left, over);
    }
    if (cursor.is_at_barrier &&
        (request.kind == Request::Kind::kRead ? noc.reads : noc.writes) == 0) {
        cursor.is_at_barrier = false;
        follow_all(cursor);
    }
}

void Replay::follow_all(Cursor& first) {
    Cursor* const core = &first - first.role;
    for (unsigned able = 1U << first.role; able != 0;) {
        Cursor& cursor = core[std::countr_zero(able)];
        able = (able & (able - 1)) | follow(cursor);
    }
}

inline void Replay::send(Cursor& cursor, const Step& step) {
    if (!is_timed_ && step.kind != Step::Kind::kRequest) {
        return;
    }
    Request request = step.kind == Step::Kind::kRequest
                          ? cursor.cpu->ahead.take_request()
                          : Request{.bytes = step.amount,
                                    .sender = cursor.tile,
                                    .target = static_cast<TileId>(cursor.first_bank + step.stamp),
                                    .target_kind = TileKind::kDram,
                                    .is_taped = true,
                                    .kind = step.kind == Step::Kind::kRead ? Request::Kind::kRead
                                                                           : Request::Kind::kWrite,
                                    .cpu = cursor.role,
                                    .flags = step.extra};
    request.time = cursor.now;
    request.serial = cursor.serial++;
    if (request.is_taped) {
        NocCounters& noc = cursor.nocs[request.noc()];
        ++(step.kind == Step::Kind::kRead ? noc.reads : noc.writes);
    } else {
        stop_at = 0;  // Only a whole round can deliver it.
    }
    cursor.network->accept(request);
}

inline unsigned Replay::follow(Cursor& cursor) {
    Stamp* const stamps = cursor.stamps;
    const uint32_t end = cursor.end;
    Effort effort = cursor.effort;
    Cycles now = cursor.now;
    uint32_t next = cursor.next;
    unsigned woken = 0;
    // The same for every kind, but compiled for each: the step's shape is then a constant.
    const auto take = [&]<Step::Kind kKind>(const Tape::Entry& entry)
        __attribute__((always_inline)) {
        const Step step{kKind, uint32_t(entry.stamp), uint32_t(entry.amount), uint8_t(entry.extra)};
        for (uint32_t index = 0; index < step.takes(); ++index) {
            if (Stamp& stamp = stamps[step.stamp + index]; !has_time<kKind>(stamp, entry)) {
                stamp.waiters |= 1U << cursor.role;
                return false;
            }
        }
        now += entry.cycles_before;
        const Cycles time = effort.perform(step, Effort::ready_at(step, stamps), now);
        for (uint32_t index = 0; index < step.gives(); ++index) {
            Stamp& stamp = stamps[step.stamp + index];
            stamp.time = time;
            ++stamp.timed;
            woken |= std::exchange(stamp.waiters, 0);
        }
        return true;
    };
    const auto pass_barrier = [&](const Tape::Entry& entry) __attribute__((always_inline)) {
        const NocCounters& noc = cursor.nocs[entry.extra & device::kOnNoc1];
        cursor.is_at_barrier = !noc.settled(entry.extra, device::kEveryTag);
        if (!cursor.is_at_barrier) {
            const Cycles over_at = noc.over_at(entry.extra, device::kEveryTag);
            now += entry.cycles_before;
            effort.perform({Step::Kind::kTake}, over_at, now);
        }
        return !cursor.is_at_barrier;
    };
    for (bool goes_on = true; goes_on && next != end; next += goes_on ? 1 : 0) {
        using enum Step::Kind;
        const Tape::Entry entry = cursor.entries[next % Tape::kEntries];
        // clang-format off
        switch (const auto kind = static_cast<Step::Kind>(entry.kind)) {
            case kTake: goes_on = take.operator()<kTake>(entry); break;
            case kWorkOn: goes_on = take.operator()<kWorkOn>(entry); break;
            case kExchange: goes_on = take.operator()<kExchange>(entry); break;
            case kGive: take.operator()<kGive>(entry); break;
            case kWork: take.operator()<kWork>(entry); break;
            case kBook: take.operator()<kBook>(entry); break;
            case kDrain: take.operator()<kDrain>(entry); break;
            case kPass: now += entry.cycles_before; break;
            case kBarrier: goes_on = pass_barrier(entry); break;
            // clang-format on
            default:
                cursor.now = now += entry.cycles_before;
                send(cursor,
                     {kind, uint32_t(entry.stamp), uint32_t(entry.amount), uint8_t(entry.extra)});
        }
    }
    base::prefetch(&cursor.entries[(next + 8) % Tape::kEntries], 3 * 64);
    cursor.effort = effort;
    cursor.now = now;
    cursor.next = next;
    if (cursor.is_dry()) {
        note_dry(cursor);
    }
    return woken;
}

}  // namespace sunfleck::blackhole
