#include "ascend/observe/race_detector.hpp"

#include <algorithm>
#include <bit>

#include "ascend/chip/flag_network.hpp"

namespace sunfleck::ascend {
namespace {

constexpr int64_t kRanges = 512;
constexpr int64_t kLeastRangeBytes = 16 << 10;

std::string ordering_advice(size_t first, size_t second) {
    if (first == second) {
        return text("put PipeBarrier<PIPE_%s>() between them", kPipeNames[first]);
    }
    for (const Event& event : kEvents) {
        if (event.source == first && event.target == second) {
            return text(
                "put SetFlag<HardEvent::%s> after the first, and its WaitFlag before the second",
                event.name);
        }
    }
    return "put PipeBarrier<PIPE_ALL>() between them";
}

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

check::Finding global_race(const GlobalAccess& first, const GlobalAccess& second) {
    const auto verb_of = [](const GlobalAccess& access) {
        return access.use == GlobalAccess::Use::kAdd
                   ? "adds to"
                   : verb(access.use == GlobalAccess::Use::kWrite);
    };
    const auto site = [&](const GlobalAccess& access) {
        return site_of(pipe_name(access.core, access.pipe), text("%s it", verb_of(access)),
                       access.label);
    };
    check::Finding finding{
        .rule = "race",
        .message = text(
            "race on %s: %s of core %u %s it and %s of core %u %s it, with nothing to order them",
            second.allocation->describe(second.at).c_str(),
            pipe_name(first.core, first.pipe).c_str(), first.core / kCoresPerBlock, verb_of(first),
            pipe_name(second.core, second.pipe).c_str(), second.core / kCoresPerBlock,
            verb_of(second)),
        .fix = first.core == second.core ? ordering_advice(first.pipe, second.pipe)
                                         : "give each core its own part, or order them with "
                                           "CrossCoreSetFlag and CrossCoreWaitFlag",
        .cores = {std::min(first.core, second.core) / kCoresPerBlock,
                  std::max(first.core, second.core) / kCoresPerBlock},
        .sites = {site(first), site(second)}};
    finding.cores.resize(finding.cores[0] == finding.cores[1] ? 1 : 2);
    return finding;
}

}  // namespace

std::string pipe_name(uint32_t core, size_t pipe) {
    return is_cube(core)
               ? kPipeNames[pipe]
               : text("%s of vector core %u", kPipeNames[pipe], core % kCoresPerBlock - 1);
}

void LocalRaces::check(const Instruction& instruction, const Access& access, bool writes,
                       const PipeClock& clock) const {
    const Logs& logs = spaces_[static_cast<size_t>(access.space)];
    // Reads first: a buffer that is refilled too soon also races with its last filling, but the
    // flag from its reader is what cures both.
    for (int wrote = writes ? 0 : 1; wrote <= 1; ++wrote) {
        for (unsigned left = logs.pipes[wrote]; left != 0; left &= left - 1) {
            const size_t pipe = std::countr_zero(left);
            const Log::Entry* earlier =
                logs.by_writing[wrote][pipe].find_unordered(clock[pipe], access.at);
            if (earlier == nullptr) {
                continue;
            }
            const char* second = kPipeNames[instruction.pipe];
            throw Stop{
                {.rule = "race",
                 .message = text("race on %s: %s %s it and %s %s it, with nothing to order them",
                                 access.describe().c_str(), kPipeNames[pipe], verb(wrote != 0),
                                 second, verb(writes)),
                 .fix = ordering_advice(pipe, instruction.pipe),
                 .sites = {
                     site_of(kPipeNames[pipe], text("%s it", verb(wrote != 0)), earlier->label),
                     site_of(second, text("%s it", verb(writes)), instruction.label)}}};
        }
    }
}

void LocalRaces::check(const Instruction& instruction, uint32_t step, const PipeClock& clock) {
    const auto for_each_local = [&](auto visit) {
        for (const Access& read : instruction.reads) {
            if (read && read.space != Space::kGm) {
                visit(read, false);
            }
        }
        if (instruction.write && instruction.write.space != Space::kGm) {
            visit(instruction.write, true);
        }
    };
    for_each_local(
        [&](const Access& access, bool writes) { check(instruction, access, writes, clock); });
    for_each_local([&](const Access& access, bool writes) {
        Logs& logs = spaces_[static_cast<size_t>(access.space)];
        logs.by_writing[writes ? 1 : 0][instruction.pipe].add({step, access.at, instruction.label});
        logs.pipes[writes ? 1 : 0] |= 1U << instruction.pipe;
    });
}

void GlobalRaces::enter(History& history, uint32_t index) {
    const GlobalAccess& access = history.accesses[index];
    const int64_t end = std::min(access.at.end(), access.allocation->bytes);
    for (int64_t range = access.at.offset / history.range_bytes; range * history.range_bytes < end;
         ++range) {
        history.ranges[range][access.use == GlobalAccess::Use::kRead ? 0 : 1].push_back(index);
    }
}

std::optional<check::Finding> GlobalRaces::check(const GlobalAccess& access,
                                                 const Follows& follows) {
    using Use = GlobalAccess::Use;
    History& history = histories_[memory_.index_of(*access.allocation)];
    const int64_t bytes = access.allocation->bytes;
    if (history.ranges.empty() && access.use != Use::kRead) {
        history.range_bytes = std::max(kLeastRangeBytes, divide_up(bytes, kRanges));
        history.ranges.resize(bytes / history.range_bytes + 1);
        for (uint32_t index = 0; index < history.accesses.size(); ++index) {
            enter(history, index);
        }
    }
    history.accesses.push_back(access);
    if (history.ranges.empty()) {
        return std::nullopt;
    }

    const GlobalAccess* rival = nullptr;
    // A write that follows an access and covers it stands in for it from then on.
    const auto compare = [&](uint32_t index) {
        const GlobalAccess& earlier = history.accesses[index];
        if ((earlier.use == Use::kAdd && access.use == Use::kAdd) ||
            !earlier.at.overlaps(access.at)) {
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
    enter(history, history.accesses.size() - 1);
    return rival != nullptr ? std::optional(global_race(*rival, access)) : std::nullopt;
}

}  // namespace sunfleck::ascend
