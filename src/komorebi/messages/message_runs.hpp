// The dispatcher's part in routed messages: one run at a time, and finding its end.
//
// An idle rank reports its counts, and says that it is busy before it takes another message. When
// two sweeps in a row find every rank idle, with the same counts, every message handled and none
// lost, no message can be in flight, and the dispatcher tells the cores that the run is over.
#pragma once

#include "host/allocation.hpp"
#include "komorebi/dispatcher.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

class MessageRuns final : public Dispatcher::Agent {
public:
    MessageRuns(blackhole::Card& card, Dynamic options, std::unique_ptr<Allocation> queues)
        : card_(card), options_(std::move(options)), queues_(std::move(queues)) {}

private:
    struct Present {
        uint32_t sequence;
        layout::Group group;
        uint32_t ranks;
    };

    Cycles ready_at(const Dispatcher& /*dispatcher*/) const override { return ready_at_; }
    void act(Dispatcher& dispatcher, Cycles time) override;
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;
    void on_mail(const blackhole::X280::Mail& mail) override;
    /// Whether it starts a run of messages.
    bool runs_alone(const Job& job) const override;
    void on_end() override { queues_->release(); }
    void complete(CoreState& state) const override {
        state.talk.dynamic.tail += tail_of(state.core);
    }
    Diagnosis diagnose(uint32_t sequence) const override {
        return {explain(sequence), has_given_up()};
    }

    /// The queue positions that have been given out for this core in the present run.
    uint32_t tail_of(unsigned core) const;
    /// Whether a core of the present run gave up, for more than the stop flag.
    bool has_given_up() const;
    bool is_balanced() const;
    std::string explain(uint32_t sequence) const;
    std::string explain_stuck_ranks() const;

    blackhole::Card& card_;
    const Dynamic options_;
    const std::unique_ptr<Allocation> queues_;
    std::optional<Present> run_;
    /// By rank.
    std::vector<km::detail::IdleReport> reports_;
    uint32_t idle_ranks_ = 0;
    /// Since the last report.
    uint32_t sweeps_ = 0;
    Cycles last_report_ = 0;
    Cycles ready_at_ = kNever;
};

}  // namespace sunfleck::detail
