// The X280 core that issues commands to the grid and hears that they are done.
//
// It does one thing at a time, which is what limits the rate of small commands. A command goes into
// a free slot, and from there into the ring of each core of its group.
#pragma once

#include <deque>

#include "host/card_driver.hpp"
#include "komorebi/abi/km_abi.h"

namespace sunfleck::detail {

/// A command as the dispatcher has it.
struct Job {
    Handle handle = 0;
    uint32_t handler = 0;
    uint32_t flags = 0;
    layout::Group group;
    std::array<uint32_t, KM_COMMAND_ARGS> args{};
    std::vector<std::byte> block;
    Cycles arrives_at = 0;
    /// In place of the load's, unless 0.
    Cycles deadline = 0;
    /// The graph or stream on the card that submitted it, or 0; and from which node or operation.
    Handle engine = 0;
    uint32_t place = 0;
    /// How many later jobs have left the queue before it.
    uint32_t overtaken = 0;
};

class Dispatcher final : public Peer {
public:
    static constexpr size_t kMostQueued = 64;
    static constexpr uint32_t kReasonQueueFull = 9;
    static constexpr uint32_t kReasonQueuedRun = 10;

    struct Slot {
        Job job;
        uint32_t sequence = 0;
        Cycles issued_at = 0;
        Cycles deadline = kNever;
        Cycles acknowledged_at = kNever;
        uint32_t result = 0;
    };

    /// Other code on the dispatcher's core. It hears of every command, and gets the core when no
    /// command needs it. All that a run does beside issuing commands is done by one of these.
    class Agent {
    public:
        virtual ~Agent() = default;

        virtual Cycles ready_at(const Dispatcher& /*dispatcher*/) const { return kNever; }
        virtual void act(Dispatcher& /*dispatcher*/, Cycles /*time*/) {}

        virtual void on_issue(const Slot& /*slot*/) {}
        virtual void on_event(const Job& /*job*/, const Event& /*event*/, Cycles /*time*/) {}
        /// Mail that is no check-in and no acknowledgement.
        virtual void on_mail(const blackhole::X280::Mail& /*mail*/) {}
        /// Only one such job is in flight at a time, and none may be queued.
        virtual bool runs_alone(const Job& /*job*/) const { return false; }
        /// The run has ended, and its cores are about to be halted.
        virtual void on_end() {}

        // What the host may ask.

        virtual bool is_idle() const { return true; }
        virtual std::vector<Handle> unfinished() const { return {}; }
        /// Adds what the core's own L1 does not hold.
        virtual void complete(CoreState& /*state*/) const {}
        struct Diagnosis {
            std::string lines;  ///< Each begins with a newline.
            bool a_core_gave_up = false;
        };
        /// What it knows of why the command with this sequence number is late.
        virtual Diagnosis diagnose(uint32_t /*sequence*/) const { return {}; }
    };

    struct Options {
        uint32_t depth;
        /// For each command; 0 is none.
        Cycles deadline;
        /// For the cores' check-in.
        Cycles start_limit;
        /// Whether commands' results are outputs that `sunfleck check` compares.
        bool journals_results;
    };

    Dispatcher(blackhole::Card& card, const Options& options);

    void submit(Job job);
    /// It must outlive the dispatcher's work. Call `plan` when it has new work from outside.
    void add(Agent& agent) { agents_.push_back(&agent); }
    const std::vector<Agent*>& agents() const { return agents_; }
    void plan();
    // For agents. `take` needs room.
    bool has_room_for(const Job& job) const;
    void take(Job job);
    void spend(Cycles cycles) { free_at_ += cycles; }
    /// Writes into the L1 of the card's core with this number.
    void write(Cycles time, uint32_t core, uint32_t address, std::span<const uint32_t> words) {
        cluster_.write(time, first_core_ + core, address, words);
    }

    /// Sends every core the command that ends its kernels. Nothing may be in flight.
    void send_exit(Cycles time, Cycles limit);
    /// Sets every core's stop word.
    void send_stop(Cycles time, uint32_t reason);

    Cycles next_time() const override { return next_time_; }
    Cycles next_deadline() const override { return next_deadline_; }
    void advance(Cycles end) override;
    std::optional<Deadline> deadline_of(unsigned core) const override;

    bool all_checked_in() const { return checked_in_ == cores_; }
    /// The slot whose deadline has passed. The dispatcher does nothing after that.
    std::optional<uint32_t> missed() const { return missed_; }
    const std::optional<Slot>& slot(uint32_t index) const { return slots_[index]; }
    /// When it has finished what it has begun.
    Cycles free_at() const { return free_at_; }
    uint32_t most_in_flight() const { return most_in_flight_; }

private:
    enum class Action { kNone, kRetire, kMiss, kIssueQueued, kTakeNext, kAgent };

    void read_mail();
    void act();
    bool runs_alone(const Job& job) const;
    void announce(const Job& job, const Event& event, Cycles time);
    void retire(uint32_t index, Cycles time);
    std::optional<uint32_t> next_queued() const;
    void issue_queued(uint32_t index, Cycles time);
    void issue(Job job, Cycles time);
    void send(const Job& job, uint32_t slot_index, Cycles time);
    bool is_free(layout::Group group) const;
    std::optional<uint32_t> first_free_run(uint32_t count) const;

    blackhole::X280& cluster_;
    const blackhole::TileId first_core_;
    const uint32_t cores_;
    const bool journals_results_;
    const Cycles deadline_;
    /// While the kernels start or exit: when all of them must have.
    std::optional<Cycles> grid_deadline_;
    std::vector<std::optional<Slot>> slots_;
    std::deque<Job> incoming_;
    std::deque<Job> queued_;
    std::vector<Agent*> agents_;
    /// How many commands each core has been sent.
    std::vector<uint32_t> sent_;
    uint32_t sequence_ = 0;
    uint32_t checked_in_ = 0;
    uint32_t in_flight_ = 0;
    uint32_t most_in_flight_ = 0;
    Cycles free_at_ = 0;
    std::optional<uint32_t> missed_;
    Action next_action_ = Action::kNone;
    uint32_t next_slot_ = 0;
    Cycles next_time_ = kNever;
    Cycles next_deadline_ = kNever;
};

}  // namespace sunfleck::detail
