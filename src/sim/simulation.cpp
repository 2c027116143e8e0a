#include "sim/simulation.hpp"

#include <bit>
#include <tuple>
#include <utility>

#include "base/assert.hpp"

namespace sunfleck::sim {
namespace {

/// Below this, sharing a round out costs more than it saves.
constexpr std::chrono::nanoseconds kWorthSharing{8000};
constexpr uint64_t kRoundsPerSample = 16;

}  // namespace

Simulation::Running::Running(Simulation& simulation) : crash_guard_(simulation.signal_stack_) {}

Simulation::Simulation(std::vector<Core*> cores, unsigned workers, Step step)
    : cores_(std::move(cores)),
      step_(std::move(step)),
      outcomes_(std::clamp<size_t>(cores_.size(), 1, std::max(workers, 1U))),
      next_(cores_.size()),
      included_(cores_.size()),
      awake_((cores_.size() + 63) / 64),
      active_(cores_.size()),
      workers_(outcomes_.size(), cores_.size() + kOtherItems,
               [this](uint16_t item, unsigned worker) {
                   other_job_ != nullptr ? (*other_job_)(item) : run_core(item, worker);
               }) {
    SUNFLECK_ASSERT_THAT(cores_.size(), <=, UINT16_MAX - kOtherItems);
    refresh();
}

template <class Visit>
inline void Simulation::for_each_awake(Visit visit) const {
    for (size_t word = 0; word < awake_.size(); ++word) {
        for (uint64_t left = awake_[word]; left != 0; left &= left - 1) {
            visit(64 * word + std::countr_zero(left));
        }
    }
}

void Simulation::refresh() {
    fault_ = nullptr;
    for (size_t core = 0; core < cores_.size(); ++core) {
        refresh(core);
    }
}

void Simulation::refresh(size_t core) {
    const Cycles time = cores_[core]->next_time();
    if (const Cycles before = std::exchange(next_[core], time);
        before == earliest_ && time > before) {
        earliest_ = kNever;
        for_each_awake([&](size_t other) { earliest_ = std::min(earliest_, next_[other]); });
    }
    if (time != kNever) {
        schedule(core, time);
    }
    if (cores_[core]->fault() != nullptr) {
        note_fault(core);
    }
}

void Simulation::share_out(std::span<const uint16_t> items,
                           const std::function<void(uint16_t)>& job) {
    if (items.size() <= 1 || workers_.count() == 1) {
        std::for_each(items.begin(), items.end(), std::ref(job));
        return;
    }
    other_job_ = &job;
    workers_.run(items);
    other_job_ = nullptr;
}

Cycles Simulation::run_round(Cycles end) {
    SUNFLECK_DEBUG_ASSERT(Cpu::current() == nullptr);
    end_ = end;
    size_t count = 0;
    const Cycles* next = next_.data();
    const uint8_t* included = included_.data();
    uint16_t* active = active_.data();
    Cycles earliest = kNever;
    for_each_awake([&](size_t core) {
        const size_t takes_part = static_cast<size_t>(next[core] < end) | included[core];
        earliest = std::min(earliest, next[core] | -takes_part);
        active[count] = core;
        count += takes_part;
    });
    if (count == 0) {
        return end;
    }
    std::fill(included_.begin(), included_.end(), 0);
    run_active({active, count});
    for (Outcomes& outcomes : outcomes_) {
        for (const Outcomes::Entry& entry : outcomes.entries) {
            next_[entry.core] = entry.next;
            earliest = std::min(earliest, entry.next);
            awake_[entry.core / 64] &= ~(uint64_t{entry.next == kNever} << entry.core % 64);
            if (entry.faulted) {
                note_fault(entry.core);
            }
        }
        outcomes.entries.clear();
    }
    earliest_ = earliest;
    return end;
}

// The wall clock decides only who runs a core, never what it does.
void Simulation::run_active(std::span<const uint16_t> active) {
    const bool may_share = active.size() > 1 && workers_.count() > 1;
    const bool sampled = may_share && rounds_++ % kRoundsPerSample == 0;
    const auto start =
        sampled ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point{};
    size_t threads = 1;
    if (may_share && wall_time_per_core_ * active.size() >= kWorthSharing) {
        threads = std::min<size_t>(workers_.count(), active.size());
        workers_.run(active);
    } else {
        for (const uint16_t core : active) {
            run_core(core, 0);
        }
    }
    if (sampled) {
        // Without the cost of sharing, or small rounds would stay shared because they are shared.
        const std::chrono::nanoseconds spent = (std::chrono::steady_clock::now() - start) * threads;
        const std::chrono::nanoseconds sample =
            (threads == 1 ? spent : spent - std::min(spent, kWorthSharing)) / active.size();
        wall_time_per_core_ = (3 * wall_time_per_core_ + std::min(sample, 4 * kWorthSharing)) / 4;
    }
}

void Simulation::run_core(uint16_t index, unsigned worker) {
    Core& core = *cores_[index];
    const Cycles next = step_ ? step_(index, end_, worker) : core.run_until(end_);
    outcomes_[worker].entries.push_back({next, index, core.fault() != nullptr});
}

void Simulation::note_fault(size_t core) {
    const Fault* fault = cores_[core]->fault();
    if (fault_ == nullptr || std::tie(fault->time, core) < std::tie(fault_->time, faulted_core_)) {
        fault_ = fault;
        faulted_core_ = core;
    }
}

}  // namespace sunfleck::sim
