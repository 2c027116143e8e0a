#include "ascend/card.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

// The fibers' own clocks stay at 0: time is the time model's business.
constexpr sim::Cycles kRoundEnd = 1;

constexpr report::Rule kZeroDivisorRule = "divide-by-zero";
constexpr const char* kZeroDivisorMessage =
    "integer division by zero; the card does not trap on it, and goes on with a meaningless value";

using Cores = std::vector<std::unique_ptr<Core>>;

report::Finding explain(const sim::Fault& fault, unsigned block) {
    report::Finding finding = report::finding_of(fault, block);
    if (finding.rule == kZeroDivisorRule) {
        finding.message = kZeroDivisorMessage;
        finding.fix =
            "test the divisor first; or, if the value is never used, set "
            "SUNFLECK_ASCEND_ZERO_DIVISOR=warn";
    }
    return finding;
}

Cores start_cores(const LaunchFacts& launch, const detail::KernelEntry& entry) {
    SUNFLECK_ASSERT(launch.blocks >= 1 && launch.blocks <= kMaxBlocks);
    Cores cores;
    for (uint32_t index = 0; index < launch.blocks * kCoresPerBlock; ++index) {
        cores.push_back(std::make_unique<Core>(index, launch));
        cores.back()->start(is_cube(index) ? entry.cube : entry.vector, entry.argument);
    }
    return cores;
}

template <class T, class Part>
std::vector<T*> part_of_each(const Cores& cores, Part part) {
    std::vector<T*> parts;
    parts.reserve(cores.size());
    for (const auto& core : cores) {
        parts.push_back(part(*core));
    }
    return parts;
}

/// Adds a core's block to a list that is filled in the order of the cores.
void add_block_of(uint32_t core, std::vector<unsigned>& blocks) {
    if (blocks.empty() || blocks.back() != core / kCoresPerBlock) {
        blocks.push_back(core / kCoresPerBlock);
    }
}

}  // namespace

Card::Card(const Options& options, const detail::KernelEntry& entry, const GlobalMemory& memory,
           Observers observers, report::Sink& sink)
    : settings_(options.settings),
      observers_(observers),
      sink_(sink),
      cores_(start_cores({options.blocks, options.arithmetic, memory, sink.severities(), settings_,
                          observers, options.is_abandoned},
                         entry)),
      network_(cores_.size()),
      timing_(options.chip, memory,
              part_of_each<Trace>(cores_, [](Core& core) { return &core.trace(); }), observers),
      simulation_(part_of_each<sim::Core>(cores_, [](Core& core) { return &core; }),
                  options.workers) {}

bool Card::run_round() {
    SUNFLECK_ASSERT(!sink_.has_errors());
    {
        const sim::Simulation::Running running(simulation_);
        simulation_.refresh();
        simulation_.run_round(kRoundEnd);
        take_turns();
    }
    collect();
    if (!sink_.has_errors()) {
        timing_.advance();
        if (resume_ready()) {
            return true;
        }
        check_leftovers();
    }
    report_zero_divisors();
    return false;
}

void Card::take_turns() {
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingTurn) {
            core->resume();
            core->run_until(kRoundEnd);
        }
    }
}

void Card::collect() {
    for (Observer* observer : observers_) {
        observer->on_round_end(sink_);
    }
    // What a core saw may be the consequence of a race in GM, and would then vary from run to run.
    if (sink_.has_errors()) {
        return;
    }
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        std::vector<Core::Outbox::Set>& sets = cores_[index]->outbox().sets;
        for (const Core::Outbox::Set& set : sets) {
            network_.set(
                index, set.mode, set.id, set.signal,
                [&](uint32_t to, const Signal& signal) { cores_[to]->receive(set.id, signal); });
        }
        sets.clear();
    }
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        for (report::Finding& finding : cores_[index]->findings().take()) {
            sink_.add(std::move(finding));
        }
        if (const sim::Fault* fault = cores_[index]->fault()) {
            sink_.add_fatal(explain(*fault, index / kCoresPerBlock));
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

void Card::report_zero_divisors() {
    std::map<uintptr_t, std::vector<unsigned>> blocks;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        if (const uintptr_t address = cores_[index]->outbox().zero_divisor_at) {
            add_block_of(index, blocks[address]);
        }
    }
    for (const auto& [address, cores] : blocks) {
        sim::Backtrace trace;
        trace.push(address);
        sink_.add({.rule = kZeroDivisorRule,
                   .message = kZeroDivisorMessage,
                   .cores = cores,
                   .sites = {{"the kernel", report::locate(trace)}}});
    }
}

void Card::check_leftovers() {
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingFlag) {
            sink_.add_fatal(core->deadlock());
        }
    }
    for (const auto& core : cores_) {
        SUNFLECK_ASSERT(sink_.has_errors() || core->trace().issues.empty());
    }
    const auto left_set = [&](uint32_t core, uint16_t id, const Signal& signal, const char* why) {
        sink_.add_mild(
            {.rule = "flag-left-set",
             .message = fmt::format("flag left set: cross-core flag {} is set, but {}", id, why),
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

std::string Card::whereabouts() const {
    std::map<std::string, std::vector<unsigned>> blocks;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        if (cores_[index]->state() != Core::State::kEnded) {
            add_block_of(index, blocks[cores_[index]->whereabouts()]);
        }
    }
    std::string lines;
    for (const auto& [place, cores] : blocks) {
        lines += fmt::format("\n  {}: {}", report::cores_text(cores), place);
    }
    return lines;
}

}  // namespace sunfleck::ascend
