// What the pipes say about flags that are left set, and about waits that never end.
#include <fmt/format.h>

#include "ascend/pipes/pipes.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

bool can_touch(pipe_t pipe, Space space) {
    switch (pipe) {
        case PIPE_M:
            return is_any(space, Space::kL0A, Space::kL0B, Space::kL0C, Space::kBias);
        case PIPE_MTE1:
            return is_any(space, Space::kL1, Space::kL0A, Space::kL0B, Space::kBias);
        case PIPE_FIX:
            return is_any(space, Space::kL0C, Space::kL1, Space::kGm);
        case PIPE_V:
            return space == Space::kUb;
        default:
            return is_any(space, Space::kL1, Space::kUb, Space::kGm);
    }
}

/// Queues and TPipe set flags too.
bool is_written_out(const Label& set) {
    return is_any(std::string_view(set.name), "SetFlag", "set_flag");
}

}  // namespace

std::optional<FlagHistory::Set> Pipes::last_set(pipe_t source, pipe_t target) const {
    const Flag* last = nullptr;
    for (const Flag& flag : flags_) {
        const Event& event = event_of(flag.number);
        if (event.source == source && event.target == target &&
            std::string_view(flag.last_set.name) != "TPipe" &&
            flag.number % kFlagsPerEvent != kInsertedId &&
            flag.set_number > (last != nullptr ? last->set_number : 0)) {
            last = &flag;
        }
    }
    if (last == nullptr) {
        return std::nullopt;
    }
    return Set{last->last_set, last->set_after_step, last->waits >= last->sets};
}

void Pipes::suggest_mix_up(uint16_t awaited, report::Finding& finding) const {
    const Event& wanted = event_of(awaited);
    const Flag* likeliest = nullptr;
    for (const Flag& flag : flags_) {
        const Event& event = event_of(flag.number);
        const bool shares_a_pipe = is_any(event.source, wanted.source, wanted.target) ||
                                   is_any(event.target, wanted.source, wanted.target);
        const bool is_alike = &event == &wanted || (shares_a_pipe && flag.number % kFlagsPerEvent ==
                                                                         awaited % kFlagsPerEvent);
        if (is_alike && flag.sets > flag.waits && is_written_out(flag.last_set) &&
            (likeliest == nullptr || flag.set_number > likeliest->set_number)) {
            likeliest = &flag;
        }
    }
    if (likeliest != nullptr) {
        const std::string other = describe_flag(likeliest->number);
        finding.sites.push_back(site_of(kPipeNames[event_of(likeliest->number).source],
                                        "sets " + other, likeliest->last_set));
        finding.fix = fmt::format(
            "if {} is meant for this wait, give both the same event and id; if not, the wait needs "
            "an earlier set of its own",
            other);
    }
}

std::string Pipes::guarded_memory(const Touched& touched, pipe_t other_pipe) {
    std::string memory;
    for (const Access& access : touched) {
        if (access && can_touch(other_pipe, access.space) &&
            (memory.empty() || access.space != Space::kGm) &&
            !memory.ends_with(access.describe())) {
            memory += (memory.empty() ? "" : " and ") + access.describe();
        }
    }
    return memory.empty() ? memory : " (guarding " + memory + ")";
}

void Pipes::flag_left_set(const Flag& flag, const Label* set_again) const {
    const Event& event = event_of(flag.number);
    const char* source = kPipeNames[event.source];
    report::Finding finding{
        .rule = "flag-left-set",
        .message = fmt::format("flag left set: {}{} {}", describe_flag(flag.number),
                               guarded_memory(flag.before_set, event.target),
                               set_again != nullptr
                                   ? "is set again with no wait between, which is undefined"
                                   : "is up when the kernel ends, and would disturb the next one"),
        .fix =
            std::string_view(flag.last_set.name) == "EnQue"
                ? "give each EnQue its DeQue"
                : fmt::format("give each SetFlag<HardEvent::{}> one WaitFlag, which holds {} back",
                              event.name, kPipeNames[event.target]),
        .sites = {site_of(source, "sets it", flag.last_set)}};
    if (set_again != nullptr) {
        finding.sites.push_back(site_of(source, "sets it again", *set_again));
    }
    findings_.raise(std::move(finding));
}

std::string Pipes::explain_blocked(report::Finding& finding) const {
    std::string cause;
    int cause_rank = -1;
    std::optional<uint16_t> never_set;
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        const Pipe& state = pipes_[pipe];
        if (state.queue.empty()) {
            continue;
        }
        const Queued& head = state.queue.front();
        std::string awaited;
        std::string detail;
        int rank = 0;  // A wait whose set is only held up is a consequence, not a cause.
        if (head.step.kind == Kind::kWork) {
            awaited = pipe == PIPE_M ? "unit flags that only a Fixpipe with unitFlag 3 lowers"
                                     : "unit flags that only an Mmad with unitFlag 3 raises";
            detail = ", in " + state.work.front().sums().describe();
            rank = 1;
        } else {
            const pipe_t source = event_of(head.step.flag).source;
            awaited = describe_flag(head.step.flag);
            detail = guarded_memory(
                state.work.empty() ? state.last_touched : touched_by(state.work.front()), source);
            if (flag_state(head.step.flag).sets < head.ordinal) {
                detail += fmt::format(", which {} never sets", kPipeNames[source]);
                rank = 2;
            } else {
                detail += fmt::format(", whose SetFlag is held up in {}", kPipeNames[source]);
            }
        }
        const report::Site site = site_of(kPipeNames[pipe], "waits for " + awaited, head.label);
        finding.sites.insert(rank > cause_rank ? finding.sites.begin() : finding.sites.end(), site);
        if (rank > cause_rank) {
            cause = fmt::format("{} waits for {}{}", kPipeNames[pipe], awaited, detail);
            cause_rank = rank;
            if (rank == 2 && flag_state(head.step.flag).sets == 0) {
                never_set = head.step.flag;
            }
        }
    }
    if (never_set) {
        suggest_mix_up(*never_set, finding);
    }
    return cause;
}

void Pipes::deadlock(const Label& label, const std::string& scalar_action) const {
    SUNFLECK_ASSERT(queued_ != 0);
    report::Finding finding{.rule = "deadlock"};
    finding.message = "deadlock: " + explain_blocked(finding);
    if (label.site.line != 0) {
        finding.sites.push_back(site_of("the scalar unit", scalar_action, label));
    }
    findings_.fail(std::move(finding));
}

}  // namespace sunfleck::ascend
