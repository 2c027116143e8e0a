#include "komorebi/failure_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/load.hpp"
#include "komorebi/core_state.hpp"

namespace sunfleck::detail {
namespace {

std::vector<unsigned> silent_cores(blackhole::Card& card, const Dispatcher::Slot& slot) {
    std::vector<unsigned> silent;
    const layout::Group& group = slot.job.group;
    for (unsigned core = group.first; core < group.first + group.count; ++core) {
        if (static_cast<int32_t>(control_of(card, core).last_reported - slot.sequence) < 0) {
            silent.push_back(core);
        }
    }
    return silent;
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

DeadlineReport::DeadlineReport(Device& device, const Dispatcher& dispatcher)
    : slot_index_(dispatcher.missed().value()),
      slot_(dispatcher.slot(slot_index_).value()),
      silent_(silent_cores(device.card(), slot_)),
      whereabouts_(whereabouts_of(device, silent_)) {
    for (const Dispatcher::Agent* agent : dispatcher.agents()) {
        const Dispatcher::Agent::Diagnosis own = agent->diagnose(slot_.sequence);
        diagnosis_.lines += own.lines;
        diagnosis_.a_core_gave_up |= own.a_core_gave_up;
    }
}

std::exception_ptr DeadlineReport::error(const std::vector<CoreState>& states) const {
    constexpr size_t kMostListed = 12;
    std::vector<std::string> listed;
    for (size_t index = 0; index < std::min(silent_.size(), kMostListed); ++index) {
        listed.push_back(give_up_text(states[silent_[index]]));
    }
    if (silent_.size() > kMostListed) {
        listed.push_back(fmt::format("and {} more cores", silent_.size() - kMostListed));
    }
    const bool is_deadlock = whereabouts_.is_deadlock() && diagnosis_.lines.empty();
    const layout::Group& group = slot_.job.group;
    CommandTimeout timed_out(
        fmt::format(
            "{} timed out: slot {}, sequence {}, group first {} count {}; not reported: {}{}{}",
            slot_.job.engine == 0 ? fmt::format("command {}", slot_.job.handle)
                                  : "a command of a graph or stream",
            slot_index_, slot_.sequence, group.first, group.count, fmt::join(listed, "; "),
            diagnosis_.lines,
            silent_.empty()
                ? "none, but the acknowledgement came too late"
                : (is_deadlock ? "\nDeadlock:" : "\nAt the deadline:") + whereabouts_.text()),
        silent_);
    timed_out.handle = slot_.job.handle;
    timed_out.slot = slot_index_;
    timed_out.sequence = slot_.sequence;
    timed_out.first = group.first;
    timed_out.count = group.count;
    return diagnosis_.a_core_gave_up ? std::make_exception_ptr(MessagesGaveUp(timed_out))
                                     : std::make_exception_ptr(timed_out);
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
