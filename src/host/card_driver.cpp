#include "host/card_driver.hpp"

#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <numeric>

#include "blackhole/observe/whereabouts.hpp"
#include "report/journal.hpp"

namespace sunfleck::detail {
namespace {

constexpr double kSliceSeconds = 0.02;
constexpr double kSecondsBeforeProgress = 2;
constexpr Cycles kCyclesPerSurvey = 1 << 20;
constexpr Cycles kScoutStride = 1 << 23;

double coarse_seconds() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double card_seconds(Cycles time) {
    return 1e-6 * static_cast<double>(time) / blackhole::costs::kCyclesPerMicrosecond;
}

}  // namespace

/// A line on the terminal that rewrites itself during a long wait, and is gone after it.
class Driver::Progress {
public:
    ~Progress() { clear(); }

    void show(const std::string& name, Cycles time) {
        const double waited = coarse_seconds() - start_;
        if (waited >= next_ && isatty(STDERR_FILENO) != 0) {
            std::fprintf(stderr, "\r\033[K%s: %.6f s of card time; waiting for %.0f s",
                         name.c_str(), card_seconds(time), waited);
            next_ = waited + 0.2;
            shown_ = true;
        }
    }

    void clear() {
        if (std::exchange(shown_, false)) {
            std::fputs("\r\033[K", stderr);
        }
    }

private:
    const double start_ = coarse_seconds();
    double next_ = kSecondsBeforeProgress;
    bool shown_ = false;
};

bool Driver::advance(Peer& peer, Cycles until, const std::function<bool()>& done,
                     uint64_t most_rounds) {
    Progress progress;
    for (;;) {
        const double start = coarse_seconds();
        const Outcome outcome = run_slice(peer, until, done, most_rounds);
        wall_seconds_ += coarse_seconds() - start;
        if (device_.card().has_output()) {
            progress.clear();
            device_.flush_output();
        }
        if (const engine::Fault* fault = device_.card().simulation().fault()) {
            throw_fault(*fault);
        }
        if (outcome == Outcome::kDone) {
            return true;
        }
        if (const double limit = device_.settings.wall_limit; limit > 0 && wall_seconds_ >= limit) {
            throw WallLimitExceeded(
                name_ + ": the run passed its wall limit (SUNFLECK_WALL_LIMIT) of " +
                number_text(limit) + " s, at " + number_text(card_seconds(now_)) +
                " s of card time" + whereabouts(all_cores()));
        }
        if (outcome == Outcome::kOutOfTime) {
            return false;
        }
        if (device_.options.on_wait) {
            device_.options.on_wait();
        }
        progress.show(name_, scout_ != nullptr ? scout_->now : now_);
    }
}

Driver::Outcome Driver::run_slice(Peer& peer, Cycles until, const std::function<bool()>& done,
                                  uint64_t& rounds) {
    blackhole::Card& card = device_.card();
    const engine::Simulation::Running running(card.simulation());
    const double end = coarse_seconds() + kSliceSeconds;
    while (!done()) {
        const Cycles outside = std::min(peer.next_time(), until);
        const Cycles earliest = std::min(card.next_time(), outside);
        if (earliest >= until || rounds == 0) {
            return Outcome::kOutOfTime;
        }
        if (earliest < next_survey_ || !run_long_runner(peer, until)) {
            --rounds;
            now_ = std::max(now_, earliest);
            peer.advance(card.run_round(earliest, outside));
        }
        if (card.simulation().fault() != nullptr || coarse_seconds() >= end) {
            return Outcome::kSliceOver;
        }
    }
    return Outcome::kDone;
}

// Code that nobody can observe may run ahead of everything else. So one CPU that has been in such
// code for long goes first, alone. If it is still there at its deadline, the command is lost
// whatever the others do, and those in the same state are moved there without being run.
bool Driver::run_long_runner(Peer& peer, Cycles until) {
    blackhole::Card& card = device_.card();
    if (scout_ == nullptr) {
        const std::vector<blackhole::Processor*> runners = card.long_runners();
        const bool one_is_ahead = std::any_of(runners.begin(), runners.end(), [&](const auto* cpu) {
            return cpu->now > now_ + kCyclesPerSurvey;
        });
        scout_ = runners.empty() || one_is_ahead ? nullptr : runners.front();
    }
    if (scout_ != nullptr && scout_->private_streak() != 0) {
        const std::optional<Peer::Deadline> deadline = peer.deadline_of(scout_->tensix.index);
        if (const Cycles goal = std::min(until, deadline ? deadline->time : until);
            scout_->now < goal) {
            card.run_ahead(*scout_, std::min(goal, scout_->now + kScoutStride));
            return true;
        }
        if (deadline && scout_->now >= deadline->time) {
            for (blackhole::Processor* cpu : card.long_runners()) {
                if (deadline->cores.overlaps({cpu->tensix.index, 1})) {
                    cpu->skip_to(deadline->time);
                }
            }
            card.simulation().refresh();
            scout_ = nullptr;
            next_survey_ = now_ + kCyclesPerSurvey;
            return true;
        }
    }
    scout_ = nullptr;
    next_survey_ = now_ + kCyclesPerSurvey;
    return false;
}

void Driver::throw_fault(const engine::Fault& fault) const {
    const auto& cpu = *static_cast<const blackhole::Processor*>(fault.cpu);
    check::Finding finding = check::finding_of(fault, cpu.tensix.index);
    finding.sites[0].actor = blackhole::title_of(cpu.role);
    check::record(finding);
    throw KernelFailed(name_ + ": " + finding.text(), {cpu.tensix.index});
}

std::string Driver::whereabouts(const std::vector<unsigned>& cores) const {
    return blackhole::Whereabouts(device_.card(), cores).text();
}

std::vector<unsigned> Driver::all_cores() const {
    std::vector<unsigned> cores(device_.grid.cores());
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
}

}  // namespace sunfleck::detail
