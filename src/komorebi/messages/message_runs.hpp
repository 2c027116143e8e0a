// The dispatchers' part in routed messages: one run at a time, and finding its end.
//
// An idle rank reports its counts, and says that it is busy before it takes another message. When
// two sweeps in a row find every rank idle, with the same counts, every message handled and none
// lost, no message can be in flight, and the cores are told that the run is over. The sweeps are
// made on the island of the group's first core, to which the others pass their reports.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/allocation.hpp"
#include "komorebi/dispatchers.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

class MessageRuns final : public Dispatcher::Agent {
public:
    /// Where one of a run's ranks is.
    struct Home {
        uint32_t core;
        /// The core that keeps its tail, and its place there.
        uint32_t counter;
        uint32_t index;
    };
    struct Present {
        /// Runs count from 1.
        uint32_t number;
        uint64_t family;
        layout::Group group;
        Cycles began;
        /// By rank, for the Tensix cores.
        std::vector<Home> homes{};
        /// By island: the sequence number of its part, or 0 before that is issued.
        std::vector<uint32_t> sequences{};
        size_t parts_left = 0;
        /// When the ranks are told of its end.
        Cycles ends_at = kNever;
    };

    MessageRuns(Dispatchers& dispatchers, Dynamic dynamic)
        : options(std::move(dynamic)), dispatchers_(dispatchers) {}

    // For the X280 ranks, which follow the Tensix ones.
    const std::optional<Present>& present() const { return run_; }
    uint32_t quota() const;
    /// `sequence` is the run's number, or 0 for "busy".
    void take_report(uint32_t rank, const km::detail::IdleReport& report, Cycles time);
    void note_give_up(MessagesGaveUp::Gave gave) {
        x280_gave_ = x280_gave_ ? x280_gave_ : std::move(gave);
    }
    /// Called at each beginning and end of a run, with its time.
    std::function<void(Cycles)> on_change;

    const Dynamic options;

private:
    Cycles ready_at(const Dispatcher& dispatcher) const override {
        return run_ && dispatcher.ranks.overlaps({run_->group.first, 1}) ? ready_at_ : kNever;
    }
    void act(Dispatcher& dispatcher, Cycles time) override;
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;
    void on_mail(const blackhole::X280::Mail& mail) override;
    /// Whether it starts a run of messages.
    bool runs_alone(const Job& job) const override;
    bool may_issue(const Job& job) const override {
        return !run_ || !runs_alone(job) || (job.family != 0 && job.family == run_->family);
    }
    void complete(CoreState& state) const override;
    void complete(RunResult& result) const override;
    Diagnosis diagnose(const Dispatcher::Slot& slot) const override;

    blackhole::Tensix& core(uint32_t rank) const;
    /// The queue positions that have been given out for a rank.
    uint32_t tail_of(const Home& home) const;
    /// The first core of the present run that gave up, for more than the stop flag.
    std::optional<MessagesGaveUp::Gave> gave() const;
    bool is_balanced() const;
    std::string explain() const;
    std::string explain_stuck_ranks() const;

    Dispatchers& dispatchers_;
    std::optional<Present> run_;
    uint32_t runs_ = 0;
    /// By rank.
    std::vector<km::detail::IdleReport> reports_;
    uint32_t idle_ranks_ = 0;
    /// Since the last report, and in all.
    uint32_t sweeps_ = 0;
    uint32_t all_sweeps_ = 0;
    Cycles last_report_ = 0;
    Cycles ready_at_ = kNever;
    std::optional<MessagesGaveUp::Gave> x280_gave_;
};

}  // namespace sunfleck::detail
