#include "ascend/card.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "ascend/hang.hpp"
#include "base/assert.hpp"
#include "base/progress.hpp"

namespace sunfleck::ascend {
namespace {

// The fibers' own clocks stay at 0: time is the time model's business.
constexpr sim::Cycles kRoundEnd = 1;

/// So many blocks keep their memories, about a megabyte for each, in small pages.
constexpr uint32_t kFewBlocks = 4;

/// Polls that change nothing for so many rounds are taken to go on for ever.
constexpr uint32_t kMostIdleRounds = 50'000;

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
    if (is_any(fault.kind, sim::Fault::Kind::kNullPointer, sim::Fault::Kind::kBadAddress) &&
        fault.address < static_cast<uintptr_t>(facts(Space::kL1).bytes)) {
        finding.fix =
            "check where the pointer is set. If it is a LocalTensor's GetPhyAddr, use GetValue and "
            "SetValue instead: pointers into a core's own memories are not modelled";
    }
    return finding;
}

Cores start_cores(const LaunchFacts& launch) {
    SUNFLECK_ASSERT(launch.blocks >= 1 && launch.blocks <= kMaxBlocks);
    Cores cores;
    for (uint32_t index = 0; index < launch.blocks * kCoresPerBlock; ++index) {
        cores.push_back(std::make_unique<Core>(index, launch));
        cores.back()->start();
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

std::vector<Trace*> traces_of(const Cores& cores) {
    return part_of_each<Trace>(cores, [](Core& core) { return &core.trace(); });
}

/// Keeps the list sorted, and without repeats.
void add_block_of(const Core& core, std::vector<unsigned>& blocks) {
    const auto place = std::lower_bound(blocks.begin(), blocks.end(), core.block());
    if (place == blocks.end() || *place != core.block()) {
        blocks.insert(place, core.block());
    }
}

}  // namespace

Card::Card(const Options& options, const detail::KernelEntry& entry, const GlobalMemory& memory,
           Observers observers, report::Sink& sink)
    : settings_(options.settings),
      megahertz_(options.chip.megahertz),
      goes_on_(entry.is_queued()),
      arena_(options.blocks <= kFewBlocks ? options.blocks << 20 : 0),
      observers_(observers),
      sink_(sink),
      cores_(start_cores({entry, options.blocks, options.arithmetic, memory, sink.severities(),
                          settings_, observers, post_office_, arena_, options.is_abandoned})),
      network_(participants_of(traces_of(cores_))),
      timing_(options.chip, memory, traces_of(cores_), observers),
      simulation_(part_of_each<sim::Core>(cores_, [](Core& core) { return &core; }),
                  options.workers) {}

bool Card::run_round() {
    SUNFLECK_ASSERT(!has_failed_);
    {
        const sim::Simulation::Running running(simulation_);
        simulation_.refresh();
        simulation_.run_round(kRoundEnd);
        take_turns();
    }
    collect();
    if (!has_failed_) {
        end_waits();
        if (resume_ready()) {
            return true;
        }
        check_leftovers();
    }
    report_zero_divisors();
    for (Observer* observer : observers_) {
        observer->on_launch_end(sink_);
    }
    return false;
}

void Card::deliver_posts() {
    for (const auto& core : cores_) {
        for (const Post& post : std::exchange(core->outbox().posts, {})) {
            post_office_.deliver(post);
        }
    }
}

void Card::take_turns() {
    deliver_posts();
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingTurn) {
            core->resume();
            core->run_until(kRoundEnd);
        }
    }
}

void Card::end_waits() {
    for (const auto& core : cores_) {
        if (core->state() == Core::State::kAwaitingPost) {
            core->look_for_post();
        }
    }
    timing_.advance();
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        Core& core = *cores_[index];
        if (core.state() == Core::State::kAwaitingTime && core.trace().issues.empty()) {
            core.tell_time(static_cast<uint64_t>(timing_.now_of(index) / megahertz_ *
                                                 cost::kSystemTicksPerMicrosecond));
        }
    }
}

void Card::collect() {
    for (const auto& core : cores_) {
        if (const std::string text = std::exchange(core->outbox().printed, {}); !text.empty()) {
            progress::hide();
            std::fwrite(text.data(), 1, text.size(), stdout);
            std::fflush(stdout);
        }
    }
    for (Observer* observer : observers_) {
        observer->on_round_end(sink_);
    }
    // What a core saw may be the consequence of a race in GM, and would then vary from run to run.
    has_failed_ = !goes_on_ && sink_.has_errors();
    if (has_failed_) {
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
            if (finding.severity == report::Severity::kWarning) {
                sink_.add_mild(std::move(finding));
            } else {
                sink_.add(std::move(finding));
            }
        }
        const sim::Fault* fault = cores_[index]->fault();
        if (fault != nullptr) {
            sink_.add_fatal(explain(*fault, cores_[index]->block()));
        }
        has_failed_ = has_failed_ || fault != nullptr || cores_[index]->has_failed();
    }
    has_failed_ = has_failed_ || (!goes_on_ && sink_.has_errors());
}

bool Card::resume_ready() {
    bool any = false;
    bool any_works = false;
    for (const auto& core : cores_) {
        if (is_any(core->state(), Core::State::kReady, Core::State::kAwaitingTime)) {
            any = true;
            any_works = any_works || !core->trace().spins;
        }
    }
    idle_rounds_ = any_works ? 0 : idle_rounds_ + 1;
    if (!any || idle_rounds_ > kMostIdleRounds) {
        return false;
    }
    for (const auto& core : cores_) {
        // A core that is far ahead of the time model sits a round out.
        if (core->state() == Core::State::kReady &&
            core->trace().issues.size() < 2 * core->quantum()) {
            core->resume();
        }
    }
    return true;
}

void Card::report_zero_divisors() {
    std::map<uintptr_t, std::vector<unsigned>> blocks;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        if (const uintptr_t address = cores_[index]->outbox().zero_divisor_at) {
            add_block_of(*cores_[index], blocks[address]);
        }
    }
    for (const auto& [address, cores] : blocks) {
        sim::Backtrace trace;
        trace.push(address);
        sink_.add({.rule = kZeroDivisorRule,
                   .message = kZeroDivisorMessage,
                   .cores = cores,
                   .sites = {report::site_at("the kernel", trace)}});
    }
}

void Card::check_leftovers() {
    for (report::Finding& finding : explain_hang(cores_, network_)) {
        sink_.add_fatal(std::move(finding));
        has_failed_ = true;
    }
    for (const auto& core : cores_) {
        SUNFLECK_ASSERT(has_failed_ || core->trace().issues.empty());
    }
    const auto left_set = [&](uint32_t core, uint16_t id, const Signal& signal, const char* why) {
        sink_.add_mild(
            {.rule = "flag-left-set",
             .message = fmt::format("flag left set: cross-core flag {} is set, but {}", id, why),
             .cores = {cores_[core]->block()},
             .sites = {site_of("a core", "sets it", signal.label)}});
    };
    network_.for_each_incomplete([&](uint32_t core, uint16_t id, const Signal& signal) {
        // If a core waits for it, that core's finding has said so.
        if (std::none_of(cores_.begin(), cores_.end(), [&](const auto& other) {
                return other->state() == Core::State::kAwaitingFlag && other->awaited_id() == id;
            })) {
            left_set(core, id, signal, "not by all the cores that its mode names");
        }
    });
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        for (uint16_t id = 0; id < kCrossCoreIds; ++id) {
            // A core that is held up might have waited for it later.
            if (cores_[index]->state() == Core::State::kEnded &&
                !cores_[index]->counter(id).empty()) {
                left_set(index, id, cores_[index]->counter(id).front(), "never waited for");
            }
        }
    }
}

LastStores Card::last_stores() const {
    LastStores all;
    for (const auto& core : cores_) {
        for (const auto& [allocation, label] : core->last_stores()) {
            all[allocation] = label;
        }
    }
    return all;
}

std::string Card::whereabouts() const {
    std::map<std::string, std::vector<unsigned>> blocks;
    for (uint32_t index = 0; index < cores_.size(); ++index) {
        if (cores_[index]->state() != Core::State::kEnded) {
            add_block_of(*cores_[index], blocks[cores_[index]->whereabouts()]);
        }
    }
    std::string lines;
    for (const auto& [place, cores] : blocks) {
        lines += fmt::format("\n  {}: {}", report::cores_text(cores), place);
    }
    return lines;
}

}  // namespace sunfleck::ascend
