#include "blackhole/run_ahead.hpp"

#include <numeric>

namespace sunfleck::blackhole {
namespace {

/// Half of a tape is written while the other half is replayed.
constexpr uint32_t kMostStepsInABatch = Tape::kEntries / 2;
/// Fewer do not pay for bringing the core into the host's cache.
constexpr uint32_t kLeastStepsInABatch = Tape::kEntries / 8;

uint32_t room_on(const Tape& tape, const Replay::Cursor& cursor) {
    return Tape::kEntries - (tape.written - cursor.next);
}

}  // namespace

RunAhead::RunAhead(std::span<const std::unique_ptr<Card>> cards, std::span<Tensix* const> cores,
                   sim::Simulation& simulation, bool is_timed)
    : cards_(cards),
      cores_(cores),
      simulation_(simulation),
      replay_(cores, is_timed),
      leases_(cards.size()) {
    for (const std::unique_ptr<Card>& card : cards) {
        card->network().tell_of_taped_packets(replay_);
    }
}

void RunAhead::adopt(TileId core) {
    grants_leases_ |= is_idle();
    if (const auto place = std::ranges::lower_bound(ahead_, core);
        place == ahead_.end() || *place != core) {
        ahead_.insert(place, core);
    }
    publish(*cores_[core]);
}

void RunAhead::abandon(TileId core) {
    std::erase(ahead_, core);
    for (const Processor& cpu : cores_[core]->cpus()) {
        replay_.abandon(cpu);
    }
    replay_.take_dry([](const Replay::Cursor& /*cursor*/) { return false; });
}

bool RunAhead::has_networks_to_itself() const {
    return !is_idle() && std::ranges::all_of(cards_, [](const std::unique_ptr<Card>& card) {
        return card->network().holds_only_taped();
    });
}

void RunAhead::feed(const Moment& moment) {
    if (is_idle()) {
        return;
    }
    const auto can_go_on = [](const Replay::Cursor* cursor) {
        return !cursor->cpu->tape().is_settling && cursor->cpu->tensix.can_run_ahead();
    };
    const auto is_due = [&](const Replay::Cursor& cursor) {
        return cursor.cpu->tensix.fault() == nullptr &&
               (cursor.now <= moment.now || !can_go_on(&cursor));
    };
    for (std::vector<Replay::Cursor*> due; !(due = replay_.take_dry(is_due)).empty();) {
        if (std::ranges::any_of(due, can_go_on)) {
            run_batch(moment, std::nullopt);
        }
        for (Replay::Cursor* cursor : due) {
            if (cursor->is_dry() && !cursor->is_listed) {  // The batch has brought it nothing.
                see_to(*cursor);
            }
        }
    }
}

void RunAhead::see_to(Replay::Cursor& cursor) {
    Processor& cpu = *cursor.cpu;
    Tensix& core = cpu.tensix;
    if (cursor.end != cpu.tape().written) {
        cpu.ahead.leave_to_network(cpu);
        return replay_.extend(cursor, cpu.tape().written);
    }
    if (cpu.state() == sim::Cpu::State::kRunnable) {
        return replay_.note_dry(cursor);
    }
    replay_.finish(cursor);
    simulation_.refresh(core.id);
    if (std::ranges::none_of(core.cpus(), &Processor::is_ahead)) {
        std::erase(ahead_, core.id);
    }
}

bool RunAhead::deserves_a_turn(Tensix& core, Cycles now) {
    return core.fault() == nullptr && std::ranges::any_of(core.cpus(), [&](Processor& cpu) {
               const Replay::Cursor& cursor = replay_.cursor_of(cpu);
               return cpu.is_ahead() && cpu.state() == sim::Cpu::State::kRunnable &&
                      room_on(cpu.tape(), cursor) >= kLeastStepsInABatch &&
                      cursor.now < now + Tape::kMostLead / 8;
           });
}

void RunAhead::run_batch(const Moment& moment, std::optional<Cycles> replay_goal) {
    const auto replay_item = static_cast<uint16_t>(cores_.size());
    batch_.assign(replay_goal ? 1 : 0, replay_item);
    for (const TileId id : ahead_) {
        if (Tensix& core = *cores_[id]; deserves_a_turn(core, moment.now)) {
            for (Processor& cpu : core.cpus()) {
                Tape& tape = cpu.tape();
                tape.pause_at = tape.written +
                                std::min(kMostStepsInABatch, room_on(tape, replay_.cursor_of(cpu)));
            }
            batch_.push_back(id);
        }
    }
    grant_leases();
    simulation_.share_out(batch_, [&](uint16_t item) {
        if (item != replay_item) {
            Tensix& core = *cores_[item];
            return core.run_ahead({.now = moment.now,
                                   .safe_limit = moment.now + Tape::kMostLead,
                                   .cycles_in_a_turn = moment.must_settle || core.is_cancelled()
                                                           ? 0
                                                           : Tape::kMostCyclesInATurn});
        }
        for (const std::unique_ptr<Card>& card : cards_) {
            card->network().resolve_taped(*replay_goal);
        }
    });
    std::erase(batch_, replay_item);
    store_writes();
    for (const TileId id : batch_) {
        publish(*cores_[id]);
        simulation_.refresh(id);
    }
}

void RunAhead::grant_leases() {
    std::ranges::for_each(leases_, [](auto& wishes) { wishes.clear(); });
    for (const TileId id : batch_) {
        if (id < cores_.size() && grants_leases_) {
            leases_[card_of(id)].push_back(cores_[id]->batch_dram.wish());
        }
    }
    std::ranges::for_each(leases_, &BatchDram::grant);
}

void RunAhead::store_writes() {
    constexpr size_t kWorthSharing = 8;
    const auto writers = static_cast<size_t>(std::ranges::count_if(
        batch_, [&](TileId id) { return cores_[id]->batch_dram.holds_writes(); }));
    const unsigned shares =
        std::min(writers < kWorthSharing ? 1 : simulation_.worker_count(), device::kDramBanks);
    std::vector<uint16_t> items(writers == 0 ? 0 : shares);
    std::iota(items.begin(), items.end(), cores_.size());
    simulation_.share_out(items, [&](uint16_t item) {
        for (const TileId id : batch_) {
            cores_[id]->batch_dram.store(item - cores_.size(), shares);
        }
    });
    for (const TileId id : batch_) {
        grants_leases_ &= !cores_[id]->batch_dram.take_complaint();
        cores_[id]->batch_dram.end_batch();
    }
}

void RunAhead::publish(Tensix& core) {
    for (Processor& cpu : core.cpus()) {
        if (cpu.tape().is_open && replay_.cursor_of(cpu).cpu == nullptr) {
            replay_.begin(cpu, cards_[card_of(core.id)]->network());
        }
    }
    for (Processor& cpu : core.cpus()) {
        if (cpu.tape().is_open) {
            replay_.extend(replay_.cursor_of(cpu), cpu.ahead.final_end(cpu.tape().written));
        }
    }
}

}  // namespace sunfleck::blackhole
