#include "ascend/card.hpp"

#include <algorithm>
#include <map>

#include "ascend/zero_divisor.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::ascend {
namespace {

// The fibers' own clocks stay at 0: time is the time model's business.
constexpr engine::Cycles kRoundEnd = 1;

constexpr const char* kZeroDivisorRule = "divide-by-zero";
constexpr const char* kZeroDivisorMessage =
    "integer division by zero; the card does not trap on it, and goes on with a meaningless value";

check::Finding explain(const engine::Fault& fault, unsigned block) {
    check::Finding finding = check::finding_of(fault, block);
    if (finding.rule == kZeroDivisorRule) {
        finding.message = kZeroDivisorMessage;
        finding.fix =
            "test the divisor first; or, if the value is never used, set "
            "SUNFLECK_ASCEND_ZERO_DIVISOR=warn";
    }
    return finding;
}

}  // namespace

Card::Card(const Options& options, std::vector<Allocation> allocations)
    : options_(options),
      memory_(std::move(allocations)),
      cores_(make_cores()),
      network_(cores_.size()),
      races_(memory_),
      timing_(options.chip, memory_, traces(), options.span_limit, options.observer) {}

std::vector<std::unique_ptr<Core>> Card::make_cores() const {
    std::vector<std::unique_ptr<Core>> cores;
    for (uint32_t index = 0; index < options_.blocks * kCoresPerBlock; ++index) {
        cores.push_back(
            std::make_unique<Core>(index, options_.blocks, memory_, options_.arithmetic));
    }
    return cores;
}

std::vector<Trace*> Card::traces() const {
    std::vector<Trace*> traces;
    traces.reserve(cores_.size());
    for (const auto& core : cores_) {
        traces.push_back(&core->trace());
    }
    return traces;
}

std::vector<check::Finding> Card::run(const detail::KernelEntry& entry) {
    std::vector<engine::Core*> runnable;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        cores_[index]->start(is_cube(index) ? entry.cube : entry.vector, entry.argument);
        runnable.push_back(cores_[index].get());
    }
    engine::Simulation simulation(std::move(runnable), options_.workers);
    do {
        {
            const engine::Simulation::Running running(simulation);
            std::optional<ZeroDivisorGuard> zero_divisors;
            if (options_.survive_zero_divisor) {
                zero_divisors.emplace();
            }
            simulation.refresh();
            simulation.run_round(kRoundEnd);
            take_turns();
        }
        collect();
        if (!failed_) {
            timing_.advance();
        }
        if (options_.poll) {
            options_.poll();
        }
    } while (!failed_ && resume_ready());
    if (!failed_) {
        check_leftovers();
    }
    warn_of_zero_divisors();
    std::stable_partition(findings_.begin(), findings_.end(), [](const check::Finding& finding) {
        return finding.severity == check::Severity::kError;
    });
    return std::move(findings_);
}

void Card::take_turns() {
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingTurn) {
            core->resume();
            core->run_until(kRoundEnd);
        }
    }
}

void Card::add(check::Finding finding) {
    failed_ = failed_ || finding.severity == check::Severity::kError;
    check::add_grouped(findings_, std::move(finding));
}

void Card::collect() {
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        Core& core = *cores_[index];
        for (const Core::Outbox::Use& use : core.outbox().uses) {
            const auto follows = [&](const GlobalAccess& earlier) {
                return core.follows(use.clock, earlier);
            };
            if (std::optional<check::Finding> race = races_.check(use.access, follows)) {
                add(std::move(*race));
                break;
            }
        }
        for (const Core::Outbox::Set& set : core.outbox().sets) {
            network_.set(
                index, set.mode, set.id, set.signal,
                [&](uint32_t to, const Signal& signal) { cores_[to]->receive(set.id, signal); });
        }
        core.outbox().uses.clear();
        core.outbox().sets.clear();
    }
    // What a core saw may be the consequence of a race in GM, and would then vary from run to run.
    const bool raced = failed_;
    for (uint32_t index = 0; index < cores_.size() && !raced; ++index) {
        for (check::Finding& finding : std::exchange(cores_[index]->outbox().findings, {})) {
            add(std::move(finding));
        }
        if (const engine::Fault* fault = cores_[index]->fault()) {
            add(explain(*fault, index / kCoresPerBlock));
        }
    }
}

bool Card::resume_ready() {
    bool any = false;
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kReady) {
            any = true;
            // A core that is far ahead of the time model sits a round out.
            if (core->trace().issues.size() < 2 * Core::kQuantum) {
                core->resume();
            }
        }
    }
    return any;
}

void Card::warn_of_zero_divisors() {
    std::map<uintptr_t, std::vector<unsigned>> blocks;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        if (const uintptr_t address = cores_[index]->outbox().zero_divisor_at) {
            blocks[address].push_back(index / kCoresPerBlock);
        }
    }
    for (auto& [address, cores] : blocks) {
        engine::Backtrace trace;
        trace.push(address);
        cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
        add({.severity = check::Severity::kWarning,
             .rule = kZeroDivisorRule,
             .message = kZeroDivisorMessage,
             .cores = cores,
             .sites = {{"the kernel", check::locate(trace)}}});
    }
}

void Card::check_leftovers() {
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingFlag) {
            add(core->deadlock());
        }
    }
    for (const auto& core : cores_) {
        if (!failed_ && !core->trace().issues.empty()) {
            throw std::logic_error(
                "a bug in Sunfleck: the time model stopped before the kernel's end");
        }
    }
    const auto left_set = [&](uint32_t core, uint16_t id, const Signal& signal, const char* why) {
        add({.severity = check::Severity::kWarning,
             .rule = "flag-left-set",
             .message = text("flag left set: cross-core flag %d is set, but %s", id, why),
             .cores = {core / kCoresPerBlock},
             .sites = {site_of("a core", "sets it", signal.label)}});
    };
    network_.for_each_incomplete([&](uint32_t core, uint16_t id, const Signal& signal) {
        left_set(core, id, signal, "not by all the cores that its mode names");
    });
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        for (uint16_t id = 0; id < kCrossCoreIds; ++id) {
            if (!cores_[index]->counter(id).empty()) {
                left_set(index, id, cores_[index]->counter(id).front(), "never waited for");
            }
        }
    }
}

}  // namespace sunfleck::ascend
