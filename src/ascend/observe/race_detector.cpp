#include "ascend/observe/race_detector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

constexpr int64_t kRanges = 512;
constexpr int64_t kLeastRangeBytes = 16 << 10;

std::string ordering_advice(size_t first, size_t second) {
    if (first == second) {
        return fmt::format("put PipeBarrier<PIPE_{}>() between them", kPipeNames[first]);
    }
    for (const Event& event : kEvents) {
        if (event.source == first && event.target == second) {
            return fmt::format(
                "put SetFlag<HardEvent::{}> after the first, and its WaitFlag before the second",
                event.name);
        }
    }
    return "put PipeBarrier<PIPE_ALL>() between them";
}

bool may_be_unordered(const GlobalAccess& a, const GlobalAccess& b) {
    using Use = GlobalAccess::Use;
    if (a.use == Use::kWrite && b.use == Use::kWrite && a.content.digest != 0 &&
        a.content.digest == b.content.digest &&
        (a.at == b.at || (a.content.is_uniform && b.content.is_uniform))) {
        return true;
    }
    return (a.use == Use::kAdd && b.use == Use::kAdd) ||
           (a.pipe == PIPE_S && b.pipe == PIPE_S &&
            (a.cache_use != CacheUse::kCached || b.cache_use != CacheUse::kCached));
}

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

struct EarlierAccess {
    size_t pipe;
    bool wrote;
    Label label;
    uint32_t step;
};

/// Where the kernel has a flag between the two pipes, this says what is wrong with that one.
std::string local_advice(const Execution& execution, const EarlierAccess& earlier) {
    const pipe_t second = execution.instruction.pipe;
    const std::optional<FlagHistory::Set> set =
        execution.flags.last_set(static_cast<pipe_t>(earlier.pipe), second);
    if (!set) {
        return ordering_advice(earlier.pipe, second);
    }
    const std::string flag = fmt::format(
        "the {} from {} to {} at {}", set->label.name, kPipeNames[earlier.pipe], kPipeNames[second],
        report::SourceLocation{set->label.site.file, set->label.site.line}.text());
    if (set->after_step < earlier.step) {
        return fmt::format("{} comes before the first: move it after that, or else {}", flag,
                           ordering_advice(earlier.pipe, second));
    }
    return set->is_waited_for
               ? ordering_advice(earlier.pipe, second)
               : fmt::format(
                     "{} follows the first, but is not waited for before the second: move "
                     "its wait there, or check the id",
                     flag);
}

[[gnu::cold, gnu::noinline]] void report_local_race(const Execution& execution, Space space,
                                                    const check::Footprint& at, bool writes,
                                                    const EarlierAccess& earlier) {
    const Instruction& instruction = execution.instruction;
    const char* first = kPipeNames[earlier.pipe];
    const char* second = kPipeNames[instruction.pipe];
    execution.findings.raise(
        {.rule = "race",
         .message =
             fmt::format("race on {}: {} {} it and {} {} it, with nothing to order them",
                         describe(space, at), first, verb(earlier.wrote), second, verb(writes)),
         .fix = local_advice(execution, earlier),
         .sites = {site_of(first, fmt::format("{} it", verb(earlier.wrote)), earlier.label),
                   site_of(second, fmt::format("{} it", verb(writes)), instruction.label)}});
}

report::Finding global_race(const GlobalAccess& first, const GlobalAccess& second) {
    const auto verb_of = [](const GlobalAccess& access) {
        return access.use == GlobalAccess::Use::kAdd
                   ? "adds to"
                   : verb(access.use == GlobalAccess::Use::kWrite);
    };
    const auto site = [&](const GlobalAccess& access) {
        return access.site(fmt::format("{} it", verb_of(access)));
    };
    report::Finding finding{
        .rule = "race",
        .message = fmt::format(
            "race on {}: {} of core {} {} it and {} of core {} {} it, with nothing to order them",
            second.allocation->describe(second.at), first.actor(), first.block, verb_of(first),
            second.actor(), second.block, verb_of(second)),
        .fix =
            first.core == second.core
                ? ordering_advice(first.pipe, second.pipe)
                : fmt::format("unless each core is to have its own part, a CrossCoreSetFlag must "
                              "follow the earlier access on its own pipe (PIPE_{} for the first "
                              "here), and its CrossCoreWaitFlag must come before the later one",
                              kPipeNames[first.pipe]),
        .cores = {std::min(first.block, second.block), std::max(first.block, second.block)},
        .sites = {site(first), site(second)}};
    finding.cores.resize(finding.cores[0] == finding.cores[1] ? 1 : 2);
    return finding;
}

}  // namespace

std::string GlobalAccess::actor() const {
    return !has_sister
               ? kPipeNames[pipe]
               : fmt::format("{} of vector core {}", kPipeNames[pipe], core % kCoresPerBlock - 1);
}

inline void LocalRaces::check(const Execution& execution, Space space, const check::Footprint& at,
                              bool writes) const {
    const Logs& logs = spaces_[static_cast<size_t>(space)];
    // Reads first: a buffer that is refilled too soon also races with its last filling, but the
    // flag from its reader is what cures both.
    for (int wrote = writes ? 0 : 1; wrote <= 1; ++wrote) {
        for (unsigned left = logs.pipes[wrote]; left != 0; left &= left - 1) {
            const size_t pipe = std::countr_zero(left);
            const Log::Entry* earlier =
                logs.by_writing[wrote][pipe].find_unordered(execution.clock[pipe], at);
            if (earlier != nullptr) {
                report_local_race(execution, space, at, writes,
                                  {pipe, wrote != 0, earlier->label, earlier->step});
            }
        }
    }
}

// All parts are checked before any is logged, so that an instruction does not race with itself.
void LocalRaces::check(const Execution& execution) {
    const Instruction& instruction = execution.instruction;
    instruction.for_each_part([&](const Access& access, const check::Footprint& at, bool writes) {
        if (access.space != Space::kGm) {
            check(execution, access.space, at, writes);
        }
    });
    instruction.for_each_part([&](const Access& access, const check::Footprint& at, bool writes) {
        if (access.space != Space::kGm) {
            Logs& logs = spaces_[static_cast<size_t>(access.space)];
            logs.by_writing[writes ? 1 : 0][instruction.pipe].add(
                {execution.step, at, instruction.label});
            logs.pipes[writes ? 1 : 0] |= 1U << instruction.pipe;
        }
    });
}

void GlobalRaces::enter(History& history, const GlobalAccess* access) {
    const int64_t end = std::min(access->at.end(), access->allocation->bytes);
    for (int64_t range = access->at.offset / history.range_bytes; range * history.range_bytes < end;
         ++range) {
        history.ranges[range][access->use == GlobalAccess::Use::kRead ? 0 : 1].push_back(access);
    }
}

std::optional<report::Finding> GlobalRaces::check(const GlobalAccess& access,
                                                  const Follows& follows) {
    using Use = GlobalAccess::Use;
    History& history = histories_[memory_.index_of(*access.allocation)];
    const int64_t bytes = access.allocation->bytes;
    if (history.ranges.empty() && access.use != Use::kRead) {
        history.range_bytes = std::max(kLeastRangeBytes, divide_up(bytes, kRanges));
        history.ranges.resize(bytes / history.range_bytes + 1);
        for (const GlobalAccess* read : std::exchange(history.early_reads, {})) {
            enter(history, read);
        }
    }
    const auto* kept = new (accesses_.take(sizeof access)) GlobalAccess(access);
    if (history.ranges.empty()) {
        history.early_reads.push_back(kept);
        return std::nullopt;
    }

    const GlobalAccess* rival = nullptr;
    // A write that follows an access and covers it stands in for it from then on.
    const auto compare = [&](const GlobalAccess* listed) {
        const GlobalAccess& earlier = *listed;
        if (!earlier.at.overlaps(access.at) ||
            (may_be_unordered(earlier, access) && !follows(earlier))) {
            return false;
        }
        rival = rival == nullptr && !follows(earlier) ? &earlier : rival;
        return access.use == Use::kWrite && access.at.covers(earlier.at);
    };
    const int64_t end = std::min(access.at.end(), bytes);
    for (int64_t range = access.at.offset / history.range_bytes; range * history.range_bytes < end;
         ++range) {
        std::erase_if(history.ranges[range][1], compare);
        if (access.use != Use::kRead) {
            std::erase_if(history.ranges[range][0], compare);
        }
    }
    enter(history, kept);
    return rival != nullptr ? std::optional(global_race(*rival, access)) : std::nullopt;
}

std::vector<const GlobalAccess*> GlobalRaces::writes_to(const Allocation& allocation,
                                                        const check::Footprint& at) const {
    const History& history = histories_[memory_.index_of(allocation)];
    std::vector<const GlobalAccess*> writes;
    for (size_t range =
             history.ranges.empty() ? 0 : std::max<int64_t>(at.offset, 0) / history.range_bytes;
         range < history.ranges.size() &&
         static_cast<int64_t>(range) * history.range_bytes < at.end();
         ++range) {
        std::copy_if(history.ranges[range][1].begin(), history.ranges[range][1].end(),
                     std::back_inserter(writes),
                     [&](const GlobalAccess* write) { return write->at.overlaps(at); });
    }
    return writes;
}

bool RaceDetector::Pending::follows(const GlobalAccess& earlier) const {
    if (earlier.core == access.core) {
        return clock[earlier.pipe] >= earlier.step;
    }
    return card_clock != nullptr &&
           (*card_clock)[earlier.core * kPipes + earlier.pipe] >= earlier.step;
}

void RaceDetector::on_execution(const Execution& execution) {
    using Use = GlobalAccess::Use;
    const Instruction& instruction = execution.instruction;
    OfCore& core = cores_[execution.core];
    if (finds_races_) {
        core.local.check(execution);
    }
    const auto list = [&](const Access& access, Use use) {
        const bool cleans_all = instruction.cache_use == CacheUse::kCleanAll && use == Use::kRead;
        if (cleans_all || (access.allocation != nullptr && !access.allocation->read_only)) {
            core.pending.push_back(
                {{access.allocation, access.at, instruction.label, execution.step,
                  static_cast<uint8_t>(execution.core), static_cast<uint8_t>(instruction.pipe), use,
                  instruction.cache_use, execution.content, execution.findings.block(),
                  execution.has_sister},
                 execution.clock,
                 execution.card_clock});
        }
    };
    SUNFLECK_DEBUG_ASSERT(instruction.reads[1].allocation == nullptr);
    list(instruction.reads[0], Use::kRead);
    list(instruction.write, instruction.atomic != nullptr ? Use::kAdd : Use::kWrite);
}

bool RaceDetector::check(const Pending& pending, report::Sink& sink) {
    const GlobalAccess& access = pending.access;
    const Follows follows = [&](const GlobalAccess& earlier) { return pending.follows(earlier); };
    std::optional<report::Finding> race;
    if (!is_any(access.cache_use, CacheUse::kClean, CacheUse::kCleanAll)) {
        race = global_.check(access, follows);
    }
    caches_.check(access, follows, race && finds_races_);
    return !race || sink.add(std::move(*race)) != report::Severity::kError;
}

void RaceDetector::on_round_end(report::Sink& sink) {
    // A poll takes its turn when the round is over, so it sees all of the round's stores.
    std::vector<Pending> polls;
    for (OfCore& core : cores_) {
        for (const Pending& pending : core.pending) {
            if (pending.access.is_poll() && &pending == &core.pending.back()) {
                polls.push_back(pending);
            } else if (!check(pending, sink)) {
                break;  // After an error, a core's later races are most likely the same mistake.
            }
        }
        core.pending.clear();
    }
    for (const Pending& poll : polls) {
        check(poll, sink);
    }
    caches_.hand_over(sink);
}

void RaceDetector::on_launch_end(report::Sink& sink) {
    caches_.write_all_back();
    caches_.hand_over(sink);
}

}  // namespace sunfleck::ascend
