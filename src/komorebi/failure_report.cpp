#include "komorebi/failure_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/load.hpp"
#include "komorebi/core_state.hpp"

namespace sunfleck::detail {
namespace {

/// Komorebi lists every core; a long list would bury our own lines.
template <class Item, class Text>
std::string listed(const std::vector<Item>& items, Text text_of) {
    constexpr size_t kMostListed = 12;
    std::vector<std::string> texts;
    std::transform(items.begin(), items.begin() + std::min(items.size(), kMostListed),
                   std::back_inserter(texts), text_of);
    if (items.size() > kMostListed) {
        texts.push_back(fmt::format("and {} more cores", items.size() - kMostListed));
    }
    return fmt::to_string(fmt::join(texts, "; "));
}

/// The text that Komorebi gives for a core that has not reported.
std::string give_up_text(const CoreState& state) {
    const auto text = [](const CoreState::Kernel& kernel) {
        return kernel.gave_up
                   ? fmt::format("gave up ({}) in {}", kernel.gave_up->code, kernel.gave_up->where)
                   : "has not come back";
    };
    return fmt::format("core {} reader {} writer {}", state.core, text(state.reader),
                       text(state.writer));
}

}  // namespace

std::vector<std::pair<Dispatcher*, uint32_t>> parts_of(Dispatchers& dispatchers,
                                                       const Dispatcher::Slot& slot) {
    std::vector<std::pair<Dispatcher*, uint32_t>> parts;
    for (Dispatcher& each : dispatchers.all()) {
        for (uint32_t index = 0; index < each.slots().size(); ++index) {
            if (const std::optional<Dispatcher::Slot>& other = each.slot(index);
                other && (&*other == &slot ||
                          (slot.job.family != 0 && other->job.family == slot.job.family &&
                           !other->is_given_up))) {
                parts.emplace_back(&each, index);
            }
        }
    }
    return parts;
}

DeadlineReport::DeadlineReport(Dispatchers& dispatchers, const Dispatcher& dispatcher,
                               uint32_t slot)
    : over_islands_(dispatchers.device.options.islands.has_value()),
      slot_index_(slot),
      slot_(dispatcher.slot(slot).value()) {
    std::vector<unsigned> tiles;
    for (const auto& [holder, index] : parts_of(dispatchers, *dispatcher.slot(slot))) {
        const layout::Group part = common_part(slot_.job.group, holder->ranks);
        for (uint32_t rank = part.first; rank < part.first + part.count; ++rank) {
            if (static_cast<int32_t>(control_of(core_of(dispatchers.device, rank)).last_reported -
                                     holder->slot(index)->sequence) < 0) {
                silent_.push_back(rank);
                tiles.push_back(holder->tile_of(rank));
            }
        }
    }
    for (const Dispatcher::Agent* agent : dispatcher.agents()) {
        const Dispatcher::Agent::Diagnosis own = agent->diagnose(slot_);
        diagnosis_.lines += own.lines;
        diagnosis_.gave = diagnosis_.gave ? diagnosis_.gave : own.gave;
    }
    const blackhole::Whereabouts whereabouts = whereabouts_of(dispatchers.device, tiles);
    const bool is_deadlock =
        whereabouts.is_deadlock() && diagnosis_.lines.empty() && dispatchers.whereabouts().empty();
    explanation_ =
        diagnosis_.lines + (silent_.empty() ? ""
                                            : (is_deadlock ? "\nDeadlock:" : "\nAt the deadline:") +
                                                  whereabouts.text() + dispatchers.whereabouts());
}

std::string DeadlineReport::subject() const {
    return slot_.job.source == Job::Source::kEngine ? "a command of a graph or stream"
           : slot_.job.source == Job::Source::kThread
               ? fmt::format("command {} of thread {}", slot_.job.handle, slot_.job.engine)
               : fmt::format("command {}", slot_.job.handle);
}

std::string DeadlineReport::facts() const {
    return fmt::format("slot {}, sequence {}, group first {} count {}", slot_index_, slot_.sequence,
                       slot_.job.group.first, slot_.job.group.count);
}

CommandTimeout DeadlineReport::with_fields(const std::string& text,
                                           std::vector<uint32_t> cores) const {
    CommandTimeout timed_out(text, std::move(cores));
    timed_out.handle = slot_.job.handle;
    timed_out.slot = slot_index_;
    timed_out.sequence = slot_.sequence;
    timed_out.first = slot_.job.group.first;
    timed_out.count = slot_.job.group.count;
    timed_out.island = slot_.job.island;
    return timed_out;
}

std::exception_ptr DeadlineReport::error(const std::vector<CoreState>& states,
                                         const std::string& advice) const {
    const std::optional<MessagesGaveUp::Gave>& gave = diagnosis_.gave;
    const std::string cores = listed(silent_, [&](uint32_t rank) {
        return over_islands_ ? describe_core(states[rank], true) : give_up_text(states[rank]);
    });
    const CommandTimeout timed_out = with_fields(
        fmt::format(
            "{} timed out: {}; not reported: {}{}{}{}", subject(), facts(),
            silent_.empty() ? "none, but the acknowledgement came too late" : cores,
            gave && follows_later_release()
                ? fmt::format("; the run was given up by core {}: {}", gave->core, gave->text)
                : "",
            explanation_, advice),
        silent_);
    if (!gave) {
        return std::make_exception_ptr(timed_out);
    }
    MessagesGaveUp gave_up(timed_out);
    gave_up.gave = *gave;
    return std::make_exception_ptr(gave_up);
}

CommandTimeout DeadlineReport::given_up(std::vector<CoreState> states,
                                        std::vector<uint32_t> recovered) const {
    std::vector<uint32_t> cores;
    std::ranges::transform(states, std::back_inserter(cores), &CoreState::core);
    // In a long list, those that have something to show come first.
    std::vector<CoreState> shown = states;
    if (constexpr size_t kShortList = 12; shown.size() > kShortList) {
        std::ranges::stable_sort(shown, {}, [](const CoreState& state) {
            return !state.live[0].where || state.live[0].sequence == 0;
        });
    }
    CommandTimeout timed_out = with_fields(
        fmt::format(
            "{} was given up, the run goes on; at the deadline: {}; cores: {}{}{}", subject(),
            facts(),
            listed(shown,
                   [&](const CoreState& state) { return describe_core(state, over_islands_); }),
            recovered.empty() ? ""
                              : fmt::format("; recovered (reset and loaded again): cores [{}]",
                                            fmt::join(recovered, ", ")),
            explanation_),
        std::move(cores));
    timed_out.given_up = true;
    timed_out.recovered = std::move(recovered);
    timed_out.states = std::make_shared<const std::vector<CoreState>>(std::move(states));
    return timed_out;
}

WaitTimeout wait_timeout(Device& device, std::vector<Handle> pending, double timeout,
                         std::span<const unsigned> stalled_cores) {
    const blackhole::Whereabouts whereabouts = whereabouts_of(device, stalled_cores);
    WaitTimeout timed_out(fmt::format(
        "command {}{} not done after {:.10g} s of card time; it goes on, and can be waited for "
        "again{}",
        pending.at(0), pending.size() > 1 ? fmt::format(" and {} more", pending.size() - 1) : "",
        timeout,
        !stalled_cores.empty() && whereabouts.is_deadlock() ? "\nDeadlock:" + whereabouts.text()
                                                            : ""));
    timed_out.pending = std::move(pending);
    return timed_out;
}

}  // namespace sunfleck::detail
