#include "komorebi/recovery.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "komorebi/core_state.hpp"
#include "komorebi/program.hpp"

namespace sunfleck::detail {
namespace {

constexpr Cycles kFirstLook = 2 * blackhole::costs::kCyclesPerMicrosecond;
/// For the last signals that nobody waits for, over the longest way of links.
const Cycles kTimeToLand = 4 * blackhole::costs::kLinkLatency;

uint32_t abort_mark(uint32_t slot) { return SUNFLECK_KM_CONTROL(aborted) + 4 * slot; }

}  // namespace

Recovery::Recovery(Dispatchers& dispatchers, Hooks hooks, std::string refusal,
                   std::string resets_refusal)
    : dispatchers_(dispatchers),
      hooks_(std::move(hooks)),
      refusal_(std::move(refusal)),
      resets_refusal_(std::move(resets_refusal)),
      given_up_(dispatchers.device.topology.ranks()),
      was_reset_(given_up_.size()) {}

bool Recovery::gives_up(Dispatcher& dispatcher, uint32_t slot, Cycles time) {
    const Dispatcher::Slot& late = *dispatcher.slot(slot);
    if (!is_on() || std::ranges::any_of(dispatcher.agents(), [&](const Agent* agent) {
            return agent->runs_alone(late.job);
        })) {
        return false;
    }
    Case& added = cases_.emplace_back(Case{&dispatcher,
                                           slot,
                                           {dispatchers_, dispatcher, slot},
                                           parts_of(dispatchers_, late),
                                           time,
                                           time + kFirstLook});
    ++dispatchers_.give_ups_under_way;
    for (uint32_t rank = 0; rank < late.job.group.count; ++rank) {
        added.states.push_back(hooks_.state_of(late.job.group.first + rank));
    }
    for (const auto& [holder, index] : added.parts) {
        const uint32_t sequence = holder->slot(index)->sequence;
        const layout::Group part = common_part(late.job.group, holder->ranks);
        for (uint32_t rank = part.first; rank < part.first + part.count; ++rank) {
            added.inside.push_back({rank, holder, index, sequence});
            holder->write(time + holder->send_latency(), rank, abort_mark(index), {&sequence, 1});
        }
        holder->hold(index);
    }
    return true;
}

Cycles Recovery::ready_at(const Dispatcher& dispatcher) const {
    Cycles time = kNever;
    for (const Case& late : cases_) {
        time = late.origin == &dispatcher ? std::min(time, late.next_look) : time;
    }
    return time;
}

void Recovery::act(Dispatcher& dispatcher, Cycles time) {
    const auto late = std::ranges::find_if(cases_, [&](const Case& each) {
        return each.origin == &dispatcher && each.next_look <= time;
    });
    if (late->is_settled) {
        close(*late, time);
        cases_.erase(late);
        --dispatchers_.give_ups_under_way;
        return;
    }
    std::erase_if(late->inside, [&](const Member& member) { return lets_go(member, time); });
    // It looks more and more seldom, so that a long wait costs the host little.
    const Cycles limit = late->began + Dispatcher::kTimeToLeave;
    late->next_look = std::min(limit, time + std::max(kFirstLook, (time - late->began) / 8));
    if (late->inside.empty()) {
        late->is_settled = true;
        late->next_look = time + kTimeToLand;
    } else if (time >= limit) {
        reset_the_rest(*late, time);
    }
}

bool Recovery::lets_go(const Member& member, Cycles time) {
    blackhole::Tensix& core = core_of(dispatchers_.device, member.rank);
    const km::detail::Control& control = control_of(core);
    if (control.stop != 0 || !core.has_left(member.sequence)) {
        return false;
    }
    const bool had_finished =
        control.last_reported == member.sequence &&
        std::ranges::none_of(core.cpus(), [](const blackhole::Processor& cpu) {
            return cpu.task().has_left_a_wait;
        });
    if (!had_finished && !core.discard_work_of(member.sequence, kLastProgramBuffer, time)) {
        return false;
    }
    given_up_[member.rank] += had_finished ? 0 : 1;
    core.note_gathered();
    dispatchers_.device.system().refresh(core.id);
    member.dispatcher->write(time + member.dispatcher->send_latency(), member.rank,
                             abort_mark(member.slot), std::array{0U});
    return true;
}

void Recovery::reset_the_rest(Case& late, Cycles time) {
    std::string refusal = resets_refusal_;
    for (const Member& member : late.inside) {
        const auto holds_it = [&](const std::optional<Dispatcher::Slot>& slot) {
            return slot && slot->job.group.overlaps({member.rank, 1});
        };
        if (refusal.empty() && std::ranges::count_if(member.dispatcher->slots(), holds_it) > 1) {
            refusal = fmt::format("another command is in flight on core {}", member.rank);
        }
    }
    if (!refusal.empty()) {
        defeat_.emplace(
            late.report,
            fmt::format("\nCore {} did not leave the command, and could not be reset: {}.",
                        late.inside[0].rank, refusal));
        late.next_look = kNever;
        return late.origin->miss(late.slot, time);
    }
    for (const Member& member : std::exchange(late.inside, {})) {
        reset(member.rank);
        ++given_up_[member.rank];
        late.reset.push_back(member.rank);
    }
    late.is_settled = true;
    late.next_look = time + blackhole::costs::kCoreReset;
}

void Recovery::reset(uint32_t rank) {
    hooks_.restart(rank);
    dispatchers_[dispatchers_.device.topology.card_of_rank(rank)].forget_core(rank);
    was_reset_[rank] = true;
}

void Recovery::close(Case& late, Cycles time) {
    Device& device = dispatchers_.device;
    const Job job = late.origin->slot(late.slot)->job;
    bool was_in_collective = false;
    for (const CoreState& state : late.states) {
        was_in_collective |= talk_of(core_of(device, state.core)).meeting.is_under_way != 0;
    }
    // Parts that had finished are cleared too: a late one may have counted on their ports.
    constexpr size_t kCountBytes = offsetof(km::detail::Talk, arrivals);
    for (uint32_t rank = job.group.first; rank < job.group.first + job.group.count; ++rank) {
        const blackhole::Tensix& core = core_of(device, rank);
        const bool is_late = std::ranges::any_of(
            late.parts, [&](const auto& part) { return part.first->island == core.card; });
        const auto holds_it = [&](const std::optional<Dispatcher::Slot>& slot) {
            return slot && slot->job.group.overlaps({rank, 1});
        };
        if (is_late || std::ranges::none_of(dispatchers_[core.card].slots(), holds_it)) {
            std::memset(core.l1(km::detail::kTalkAddress), 0, kCountBytes);
        }
        talk_of(core).collectives_refused |= was_in_collective ? 1 : 0;
    }
    const CommandTimeout error = late.report.given_up(late.states, late.reset);
    if (!late.reset.empty()) {
        recoveries_.push_back({job.handle, late.reset, error.what()});
    }
    if (job.source != Job::Source::kThread) {
        device.note_error({.rule = "hang", .message = error.what()});
    }
    for (const auto& [holder, index] : late.parts) {
        const layout::Group part = common_part(job.group, holder->ranks);
        for (uint32_t rank = part.first; rank < part.first + part.count; ++rank) {
            control_of(core_of(device, rank)).reports[index] = 0;
        }
        holder->release(index, std::make_exception_ptr(error), time);
    }
}

void Recovery::complete(CoreState& state) const {
    state.given_up = given_up_[state.core];
    state.reset = was_reset_[state.core];
}

}  // namespace sunfleck::detail
