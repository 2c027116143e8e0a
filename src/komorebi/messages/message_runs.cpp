#include "komorebi/messages/message_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/assert.hpp"
#include "blackhole/x280/costs.hpp"
#include "komorebi/core_state.hpp"
#include "report/finding.hpp"

namespace sunfleck::detail {
namespace {

using km::detail::IdleReport;
using km::detail::MessageCounts;

constexpr uint32_t kEqualSweeps = 2;

/// Counts wrap, so only their differences mean anything.
int32_t excess(uint32_t a, uint32_t b) { return static_cast<int32_t>(a - b); }

std::string messages_text(uint64_t count) {
    return fmt::format("{} message{}", count, count == 1 ? "" : "s");
}

}  // namespace

blackhole::Tensix& MessageRuns::core(uint32_t rank) const {
    return core_of(dispatchers_.device, rank);
}

bool MessageRuns::runs_alone(const Job& job) const {
    const auto starters =
        std::span(options.handlers)
            .first(std::min<size_t>(options.handlers.size(), km::detail::kMostHandlers));
    return !job.thread() && std::ranges::count(starters, job.handler) != 0;
}

uint32_t MessageRuns::quota() const {
    const blackhole::Topology& topology = dispatchers_.device.topology;
    return options.max_live /
           (options.x280_ranks + (options.quota == Dynamic::Quota::kGroup
                                      ? run_->homes.size()
                                      : topology.ranks() - topology.cards * options.counters));
}

void MessageRuns::on_issue(const Dispatcher::Slot& slot) {
    if (!runs_alone(slot.job)) {
        return;
    }
    if (!run_) {
        run_ = {++runs_, slot.job.family, slot.job.group, slot.issued_at};
        for (const Dispatcher& each : dispatchers_.all()) {
            const layout::Group part = common_part(slot.job.group, each.ranks);
            const uint32_t workers = part.count - std::min(part.count, options.counters);
            for (uint32_t index = 0; index < workers; ++index) {
                run_->homes.push_back(
                    {part.first + index, part.first + workers + index % options.counters, index});
            }
            run_->parts_left += part.count != 0 ? 1 : 0;
            run_->sequences.push_back(0);
        }
        reports_.assign(run_->homes.size() + options.x280_ranks, {});
        idle_ranks_ = 0;
        if (on_change) {
            on_change(slot.issued_at);
        }
    }
    run_->sequences[slot.job.island] = slot.sequence;
}

void MessageRuns::on_event(const Job& job, const Event& event, Cycles /*time*/) {
    // The whole of a forwarded command has an event after those of its parts.
    if (event.kind == Event::Kind::kDone && runs_alone(job) && run_ && job.family == run_->family &&
        --run_->parts_left == 0) {
        run_.reset();
    }
}

void MessageRuns::on_mail(const blackhole::X280::Mail& mail) {
    const blackhole::Tensix& sender = dispatchers_.device.system().core(mail.sender);
    if (!run_ || mail.words.size() != sizeof(IdleReport) / sizeof(uint32_t) ||
        mail.address !=
            km::detail::kReportMail +
                sender.map.index_of(blackhole::TileKind::kTensix, sender.id) * sizeof(IdleReport)) {
        return;
    }
    const auto home = std::ranges::lower_bound(run_->homes, sender.rank, {}, &Home::core);
    if (home == run_->homes.end() || home->core != sender.rank) {
        return;
    }
    const bool is_idle = mail.words[0] != 0 && mail.words[0] == run_->sequences[sender.card];
    const Cycles time = mail.time + dispatchers_[sender.card].receive_latency();
    take_report(
        home - run_->homes.begin(),
        {is_idle ? run_->number : 0, mail.words[1], mail.words[2], mail.words[3]},
        dispatchers_.carry(sender.card, core(run_->group.first).card, time, sizeof(IdleReport)));
}

void MessageRuns::take_report(uint32_t rank, const IdleReport& report, Cycles time) {
    idle_ranks_ += (report.sequence != 0 ? 1 : 0) - (reports_[rank].sequence != 0 ? 1 : 0);
    reports_[rank] = report;
    sweeps_ = 0;
    last_report_ = std::max(last_report_, time);
    // A sweep that cannot succeed is not made, so a run that is stuck costs no host time.
    ready_at_ = idle_ranks_ == reports_.size() && is_balanced() ? last_report_ : kNever;
}

bool MessageRuns::is_balanced() const {
    uint32_t in_flight = 0;
    for (const IdleReport& report : reports_) {
        if (excess(report.handled, report.ended) > 0) {
            return false;
        }
        in_flight += report.posted - report.handled;
    }
    return in_flight == 0;
}

void MessageRuns::act(Dispatcher& dispatcher, Cycles time) {
    SUNFLECK_ASSERT(run_.has_value());
    // A part of counters alone sends no report, and may not have been issued yet.
    const auto has_begun = [&](const Dispatcher& each) {
        return !run_->group.overlaps(each.ranks) || run_->sequences[each.island] != 0;
    };
    if (sweeps_++ < kEqualSweeps || !std::ranges::all_of(dispatchers_.all(), has_begun)) {
        ++all_sweeps_;
        // Each report is a look at the X280's mailbox.
        dispatcher.work(
            blackhole::X280Clock{}(blackhole::x280_costs::kMailboxLook)*reports_.size());
        return;
    }
    run_->ends_at = time + dispatcher.send_latency();
    for (Dispatcher& each : dispatchers_.all()) {
        const layout::Group part = common_part(run_->group, each.ranks);
        const Cycles there =
            part.count != 0 ? dispatchers_.carry(dispatcher.island, each.island, run_->ends_at) : 0;
        for (uint32_t rank = part.first; rank < part.first + part.count; ++rank) {
            each.write(there, rank, SUNFLECK_KM_TALK(messages.end),
                       {&run_->sequences[each.island], 1});
        }
    }
    dispatcher.work(blackhole::costs::kDispatchIssue);
    ready_at_ = kNever;
    if (on_change) {
        on_change(run_->ends_at);
    }
}

uint32_t MessageRuns::tail_of(const Home& home) const {
    return talk_of(core(home.counter)).tails[home.index];
}

void MessageRuns::complete(CoreState& state) const {
    if (!run_) {
        return;
    }
    if (const auto home = std::ranges::find(run_->homes, state.core, &Home::core);
        home != run_->homes.end()) {
        state.talk.dynamic.tail += tail_of(*home);
    }
}

void MessageRuns::complete(RunResult& result) const {
    result.message_checks = all_sweeps_;
    if (const std::optional<MessagesGaveUp::Gave> first = gave()) {
        result.given_up_by = first->core;
    }
}

std::optional<MessagesGaveUp::Gave> MessageRuns::gave() const {
    for (uint32_t index = 0; run_ && !x280_gave_ && index < run_->group.count; ++index) {
        const blackhole::Tensix& tensix = core(run_->group.first + index);
        if (const auto& record = talk_of(tensix).messages.gave_up; record.where != 0) {
            std::string text = "it gave up in " + place_name(record.where);
            for (const blackhole::Processor& cpu : tensix.cpus()) {
                constexpr std::string_view kBecause = "because ";
                if (cpu.give_up() != nullptr && cpu.give_up()->text.starts_with(kBecause)) {
                    text = cpu.give_up()->text.substr(kBecause.size());
                }
            }
            return MessagesGaveUp::Gave{tensix.rank, place_name(record.where), record.position,
                                        text};
        }
    }
    return x280_gave_;
}

Dispatcher::Agent::Diagnosis MessageRuns::diagnose(const Dispatcher::Slot& slot) const {
    const std::optional<MessagesGaveUp::Gave> first = gave();
    if (x280_gave_) {
        return {fmt::format("\nX280 rank {} gave up: {}.", first->core, first->text), first};
    }
    return {run_ && !first && runs_alone(slot.job) ? explain() : "", first};
}

std::string MessageRuns::explain() const {
    uint64_t sent = 0, forwarded = 0, consumed = 0, lost = 0;
    std::vector<std::string> places;
    for (const Home& home : run_->homes) {
        const MessageCounts& counts = talk_of(core(home.core)).messages.counts;
        sent += counts.sent;
        forwarded += counts.forwarded;
        consumed += counts.consumed;
        if (const int32_t missing = excess(counts.handled, counts.forwarded + counts.consumed);
            missing > 0) {
            lost += missing;
            places.push_back(fmt::format("{} on core {}", missing, home.core));
        }
    }
    for (size_t rank = run_->homes.size(); rank < reports_.size(); ++rank) {
        if (const int32_t missing = excess(reports_[rank].handled, reports_[rank].ended);
            missing > 0) {
            lost += missing;
            places.push_back(fmt::format("{} on X280 rank {}", missing, rank));
        }
    }
    std::string text = explain_stuck_ranks();
    const auto x280_reports = std::span(reports_).subspan(run_->homes.size());
    if (text.empty() && std::ranges::count(x280_reports, 0U, &IdleReport::sequence) != 0) {
        text =
            "\nAn X280 rank is not waiting in kmx_messages_next. Does its thread call "
            "kmx_messages_run?";
    }
    if (text.empty() && idle_ranks_ != reports_.size() && sent > consumed + lost) {
        const uint64_t alive = sent - consumed - lost;
        text = fmt::format(
            "\n{} still circulate{}, after {} sends, {} forwards and {} consumes. Does the rule "
            "that ends a message ever hold? If the run is only long, load with a later deadline.",
            messages_text(alive), alive == 1 ? "s" : "", sent, forwarded, consumed);
    }
    return lost == 0 ? text
                     : fmt::format(
                           "\n{} {} lost: {}. End every message that arrives with forward() or "
                           "consume().{}",
                           messages_text(lost), lost == 1 ? "was" : "were", fmt::join(places, ", "),
                           text);
}

std::string MessageRuns::explain_stuck_ranks() const {
    std::vector<unsigned> overflowed, holding, gone;
    for (const Home& home : run_->homes) {
        const blackhole::Tensix& tensix = core(home.core);
        const km::detail::MessageState& state = talk_of(tensix).messages;
        const km::detail::Control& control = control_of(tensix);
        if (excess(tail_of(home), state.head) > int64_t{options.queue_messages}) {
            overflowed.push_back(home.core);
        } else if (control.finished[km::detail::kUnpackCpu] == control.accepted &&
                   state.end != run_->sequences[tensix.card]) {
            gone.push_back(home.core);
        } else if (state.counts.received != state.counts.handled && state.awaited > state.packets) {
            holding.push_back(home.core);
        }
    }
    const auto line = [](const std::vector<unsigned>& cores, const std::string& what) {
        return cores.empty() ? "" : "\nOn " + report::cores_text(cores) + ", " + what;
    };
    return line(overflowed, "the queue of " + messages_text(options.queue_messages) +
                                " overflowed. Forward each message at most once, and make new ones "
                                "with send().") +
           line(holding, "compute has not called done() on a packet.") +
           line(gone,
                "compute returned before the end of the run. Every rank calls next() until "
                "it gives an empty packet.");
}

}  // namespace sunfleck::detail
