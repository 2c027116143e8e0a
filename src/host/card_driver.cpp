#include "host/card_driver.hpp"

#include <numeric>

#include "host/load.hpp"

namespace sunfleck::detail {
namespace {

constexpr Cycles kCyclesPerSurvey = 1 << 20;
constexpr Cycles kScoutStride = 1 << 23;

}  // namespace

bool CardDriver::advance(Peer& peer, Cycles until, const std::function<bool()>& done,
                         uint64_t most_rounds) {
    goal_ = {&peer, until, &done, most_rounds};
    return driver_.drive(*this);
}

Work::Outcome CardDriver::run(const Slice& slice) {
    const Outcome outcome = run_rounds(slice);
    blackhole::System& system = device_.system();
    if (outcome == Outcome::kStalled || system.has_urgent_news() || slice.is_past_limit()) {
        system.release_before(kNever);
    } else if (outcome == Outcome::kDone) {
        system.release_findings();
    }
    return outcome;
}

Work::Outcome CardDriver::run_rounds(const Slice& slice) {
    blackhole::System& system = device_.system();
    const blackhole::System::Running running(system);
    auto& [peer, until, done, rounds] = goal_;
    while (!(*done)()) {
        const Cycles outside = std::min(peer->next_time(), until);
        const Cycles earliest = std::min(system.next_time(), outside);
        if (earliest >= until || rounds == 0) {
            return Outcome::kStalled;
        }
        if (earliest < next_survey_ || !run_long_runner(*peer, until)) {
            --rounds;
            now_ = std::max(now_, earliest);
            peer->advance(
                system.run_round(earliest, outside, std::min(until, peer->next_deadline())));
        }
        if (system.holds_any()) {
            system.release_before(std::min(system.next_time(), peer->next_time()));
        }
        if (system.has_urgent_news() || system.has_released_checks() || slice.is_over()) {
            return Outcome::kSliceOver;
        }
    }
    return Outcome::kDone;
}

bool CardDriver::has_news() const {
    return device_.system().has_news() || device_.sink.has_errors();
}

void CardDriver::publish() {
    device_.publish();
    device_.throw_errors(driver_.name());
}

double CardDriver::card_seconds() const {
    return 1e-6 * microseconds_of(scout_ != nullptr ? scout_->now : now_);
}

std::string CardDriver::whereabouts() {
    std::vector<unsigned> cores(device_.topology.cores());
    std::iota(cores.begin(), cores.end(), 0);
    return whereabouts_of(device_, cores).text() + goal_.peer->whereabouts();
}

// Code that nobody can observe may run ahead of everything else. So one CPU that has been in such
// code for long goes first, alone. If it is still there at its deadline, the command is lost
// whatever the others do, and those in the same state are moved there without being run.
bool CardDriver::run_long_runner(Peer& peer, Cycles until) {
    blackhole::System& system = device_.system();
    if (scout_ == nullptr) {
        const std::vector<blackhole::Processor*> runners = system.long_runners();
        const bool one_is_ahead = std::any_of(runners.begin(), runners.end(), [&](const auto* cpu) {
            return cpu->now > now_ + kCyclesPerSurvey;
        });
        scout_ = runners.empty() || one_is_ahead ? nullptr : runners.front();
    }
    if (scout_ != nullptr && scout_->private_streak() != 0) {
        const std::optional<Peer::Deadline> deadline = peer.deadline_of(scout_->tile());
        if (const Cycles goal = std::min(until, deadline ? deadline->time : until);
            scout_->now < goal) {
            system.run_alone(*scout_, std::min(goal, scout_->now + kScoutStride));
            return true;
        }
        if (deadline && scout_->now >= deadline->time) {
            for (blackhole::Processor* cpu : system.long_runners()) {
                if (deadline->cores.overlaps({cpu->tile(), 1})) {
                    system.skip_ahead(*cpu, deadline->time);
                }
            }
            scout_ = nullptr;
            next_survey_ = now_ + kCyclesPerSurvey;
            return true;
        }
    }
    scout_ = nullptr;
    next_survey_ = now_ + kCyclesPerSurvey;
    return false;
}

}  // namespace sunfleck::detail
