#include "komorebi/messages/message_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/assert.hpp"
#include "komorebi/core_state.hpp"
#include "report/finding.hpp"

namespace sunfleck::detail {
namespace {

using km::detail::IdleReport;
using km::detail::MessageCounts;

/// The dispatcher's look at one rank's report. Fitted to Komorebi's time for a short run on 120
/// cores, most of which is its end.
constexpr Cycles kSweepCyclesPerRank = 690;
constexpr uint32_t kEqualSweeps = 2;

/// Counts wrap, so only their differences mean anything.
int32_t excess(uint32_t a, uint32_t b) { return static_cast<int32_t>(a - b); }

std::string messages_text(uint64_t count) {
    return fmt::format("{} message{}", count, count == 1 ? "" : "s");
}

}  // namespace

bool MessageRuns::runs_alone(const Job& job) const {
    const std::vector<uint32_t>& handlers = options_.handlers;
    return std::find(handlers.begin(), handlers.end(), job.handler) != handlers.end();
}

void MessageRuns::on_issue(const Dispatcher::Slot& slot) {
    if (runs_alone(slot.job)) {
        const layout::Group group = slot.job.group;
        run_ = {slot.sequence, group, group.count - std::min(group.count, options_.counters)};
        reports_.assign(run_->ranks, {});
        idle_ranks_ = 0;
    }
}

void MessageRuns::on_event(const Job& job, const Event& event, Cycles /*time*/) {
    if (event.kind == Event::Kind::kDone && runs_alone(job)) {
        run_.reset();
    }
}

void MessageRuns::on_mail(const blackhole::X280::Mail& mail) {
    const unsigned core = card_.map().index_of(blackhole::TileKind::kTensix, mail.sender);
    if (!run_ || core - run_->group.first >= run_->ranks ||
        mail.address != km::detail::kReportMail + core * sizeof(IdleReport) ||
        mail.words.size() != sizeof(IdleReport) / sizeof(uint32_t)) {
        return;
    }
    IdleReport& report = reports_[core - run_->group.first];
    idle_ranks_ -= report.sequence == run_->sequence ? 1 : 0;
    report = {mail.words[0], mail.words[1], mail.words[2], mail.words[3]};
    idle_ranks_ += report.sequence == run_->sequence ? 1 : 0;
    sweeps_ = 0;
    last_report_ = std::max(last_report_, mail.time + blackhole::costs::kDispatchReceiveLatency);
    // A sweep that cannot succeed is not made, so a run that is stuck costs no host time.
    ready_at_ = idle_ranks_ == run_->ranks && is_balanced() ? last_report_ : kNever;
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
    if (sweeps_++ < kEqualSweeps) {
        dispatcher.spend(kSweepCyclesPerRank * run_->ranks);
        return;
    }
    for (uint32_t index = 0; index < run_->group.count; ++index) {
        dispatcher.write(time + blackhole::costs::kDispatchSendLatency, run_->group.first + index,
                         SUNFLECK_KM_TALK(messages.end), {&run_->sequence, 1});
    }
    dispatcher.spend(blackhole::costs::kDispatchIssue);
    ready_at_ = kNever;
}

uint32_t MessageRuns::tail_of(unsigned core) const {
    const uint32_t rank = run_ ? core - run_->group.first : 0;
    if (!run_ || rank >= run_->ranks) {
        return 0;
    }
    return talk_of(card_, run_->group.first + run_->ranks + rank % options_.counters).tails[rank];
}

bool MessageRuns::has_given_up() const {
    for (uint32_t index = 0; run_ && index < run_->group.count; ++index) {
        if (talk_of(card_, run_->group.first + index).messages.gave_up.where != 0) {
            return true;
        }
    }
    return false;
}

std::string MessageRuns::explain(uint32_t sequence) const {
    if (!run_ || run_->sequence != sequence || has_given_up()) {
        return "";
    }
    uint64_t sent = 0, forwarded = 0, consumed = 0, lost = 0;
    std::vector<std::string> places;
    for (unsigned core = run_->group.first; core < run_->group.first + run_->ranks; ++core) {
        const MessageCounts& counts = talk_of(card_, core).messages.counts;
        sent += counts.sent;
        forwarded += counts.forwarded;
        consumed += counts.consumed;
        if (const int32_t missing = excess(counts.handled, counts.forwarded + counts.consumed);
            missing > 0) {
            lost += missing;
            places.push_back(fmt::format("{} on core {}", missing, core));
        }
    }
    std::string text = explain_stuck_ranks();
    if (text.empty() && idle_ranks_ != run_->ranks && sent > consumed + lost) {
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
    for (unsigned core = run_->group.first; core < run_->group.first + run_->ranks; ++core) {
        const km::detail::MessageState& state = talk_of(card_, core).messages;
        const km::detail::Control& control = control_of(card_, core);
        if (excess(tail_of(core), state.head) > int64_t{options_.queue_messages}) {
            overflowed.push_back(core);
        } else if (control.finished[km::detail::kUnpackCpu] == control.accepted &&
                   state.end != run_->sequence) {
            gone.push_back(core);
        } else if (state.counts.received != state.counts.handled && state.awaited > state.packets) {
            holding.push_back(core);
        }
    }
    const auto line = [](const std::vector<unsigned>& cores, const std::string& what) {
        return cores.empty() ? "" : "\nOn " + report::cores_text(cores) + ", " + what;
    };
    return line(overflowed, "the queue of " + messages_text(options_.queue_messages) +
                                " overflowed. Forward each message at most once, and make new ones "
                                "with send().") +
           line(holding, "compute has not called done() on a packet.") +
           line(gone,
                "compute returned before the end of the run. Every rank calls next() until "
                "it gives an empty packet.");
}

}  // namespace sunfleck::detail
