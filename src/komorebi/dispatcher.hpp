// The X280 core that issues commands to an island's cores, and hears that they are done.
//
// It does one thing at a time, which is what limits the rate of small commands. A command goes into
// a free slot, and from there into the ring of each core of its group.
#pragma once

#include <deque>

#include "host/card_driver.hpp"
#include "komorebi/abi/km_abi.h"
#include "komorebi/job.hpp"

namespace sunfleck::detail {

class Dispatcher {
public:
    static constexpr size_t kMostQueued = 64;
    /// What kernels get to leave a command that is given up, before their core is reset.
    static constexpr Cycles kTimeToLeave = 20'000 * blackhole::costs::kCyclesPerMicrosecond;

    struct Slot {
        Job job;
        uint32_t sequence = 0;
        Cycles issued_at = 0;
        Cycles deadline = kNever;
        Cycles acknowledged_at = kNever;
        uint32_t result = 0;
        /// Where its block is, if it has one.
        uint32_t block = 0;
        bool is_given_up = false;
    };

    /// Other code on the dispatcher's core. It hears of every command, and gets the core when no
    /// command needs it. All that a run does beside issuing commands is done by one of these. One
    /// may serve several islands.
    class Agent {
    public:
        virtual ~Agent() = default;

        virtual Cycles ready_at(const Dispatcher& /*dispatcher*/) const { return kNever; }
        virtual void act(Dispatcher& /*dispatcher*/, Cycles /*time*/) {}

        /// Whether the job is not for this island's cores, and the agent sees to it. If so it takes
        /// it.
        virtual bool claims(const Dispatcher& /*dispatcher*/, const Job& /*job*/) const {
            return false;
        }
        virtual void take(Dispatcher& /*dispatcher*/, const Job& /*job*/) {}
        virtual void on_issue(const Slot& /*slot*/) {}
        virtual void on_event(const Job& /*job*/, const Event& /*event*/, Cycles /*time*/) {}
        /// Mail that is no check-in and no acknowledgement.
        virtual void on_mail(const blackhole::X280::Mail& /*mail*/) {}
        /// No such job may be queued.
        virtual bool runs_alone(const Job& /*job*/) const { return false; }
        virtual bool may_issue(const Job& /*job*/) const { return true; }
        /// The slot's deadline has passed. True if the agent gives its command up, and later calls
        /// `release` or `miss`.
        virtual bool gives_up(Dispatcher& /*dispatcher*/, uint32_t /*slot*/, Cycles /*time*/) {
            return false;
        }

        // What the host may ask.

        virtual bool is_idle() const { return true; }
        virtual std::vector<Handle> unfinished() const { return {}; }
        /// Adds what the core's own L1 does not hold.
        virtual void complete(CoreState& /*state*/) const {}
        struct Diagnosis {
            std::string lines;  ///< Each begins with a newline.
            std::optional<MessagesGaveUp::Gave> gave{};
        };
        /// What it knows of why this command is late.
        virtual Diagnosis diagnose(const Slot& /*slot*/) const { return {}; }
        virtual void complete(RunResult& /*result*/) const {}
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

    /// `holdings` are shared by all islands, and must outlive it.
    Dispatcher(Device& device, uint32_t index, const Options& options, Holdings& holdings);

    /// From the host; from another island; and before all that waits, from one of its own agents.
    void submit(Job job);
    void submit_from_afar(Job job);
    void submit_first(Job job) { incoming_.push_front(std::move(job)); }
    /// It must outlive the dispatcher's work. Call `plan` when it has new work from outside.
    void add(Agent& agent) { agents_.push_back(&agent); }
    const std::vector<Agent*>& agents() const { return agents_; }
    void plan();
    // For agents. `take` needs room.
    bool has_room_for(const Job& job) const;
    void take(Job job);
    /// `cycles` are for a clock of 1,000 MHz.
    void work(Cycles cycles) { free_at_ += clock_.scaled(cycles); }
    void announce(const Job& job, const Event& event, Cycles time);
    void reject(const Job& job, Refusal reason) {
        announce(job, {job.handle, Event::Kind::kRejected, reason, 0}, free_at_);
    }
    /// How long its writes take to leave, and its mail to be read.
    Cycles send_latency() const { return clock_.scaled(blackhole::costs::kDispatchSendLatency); }
    Cycles receive_latency() const {
        return clock_.scaled(blackhole::costs::kDispatchReceiveLatency);
    }
    /// Writes into the L1 of one of its ranks.
    void write(Cycles time, uint32_t rank, uint32_t address, std::span<const uint32_t> words) {
        cluster_.write(time, tile_of(rank), address, words);
    }

    // For giving a command up.

    /// Its deadline and its acknowledgement no longer count.
    void hold(uint32_t index) { slots_[index]->is_given_up = true; }
    /// Frees the slot, and announces the timeout.
    void release(uint32_t index, std::exception_ptr failure, Cycles time);
    /// The same for a command that ends the run.
    void miss(uint32_t index, Cycles time);
    /// The core has been reset, and has an empty ring.
    void forget_core(uint32_t rank) { sent_[rank - ranks.first] = 0; }

    /// Sends every core the command that ends its kernels. Nothing may be in flight.
    void send_exit(Cycles time, Cycles limit);
    /// Sets every core's stop word.
    void send_stop(Cycles time, uint32_t reason);

    // As a Peer's, but it does one thing at a time.
    Cycles next_time() const { return next_time_; }
    Cycles next_deadline() const { return next_deadline_; }
    /// False if there was none.
    bool read_mail();
    void act();
    std::optional<Peer::Deadline> deadline_of(unsigned core) const;

    bool all_checked_in() const { return checked_in_ >= ranks.count; }
    /// The slot whose deadline has passed. The dispatcher does nothing after that.
    std::optional<uint32_t> missed() const { return missed_; }
    const std::optional<Slot>& slot(uint32_t index) const { return slots_[index]; }
    std::span<const std::optional<Slot>> slots() const { return slots_; }
    blackhole::TileId tile() const { return cluster_.id(); }
    blackhole::TileId tile_of(uint32_t rank) const { return first_core_ + rank - ranks.first; }
    /// When it has finished what it has begun.
    Cycles free_at() const { return free_at_; }
    /// That of a command which is issued at `time`.
    Cycles deadline_from(Cycles time) const { return deadline_ == 0 ? kNever : time + deadline_; }
    uint32_t most_in_flight() const { return most_in_flight_; }

    const uint32_t island;
    const layout::Group ranks;

private:
    enum class Action { kNone, kRetire, kMiss, kIssueQueued, kTakeNext, kTakeFromAfar, kAgent };

    bool runs_alone(const Job& job) const;
    Agent* claimant_of(const Job& job) const;
    void pass_deadline(uint32_t index, Cycles time);
    Event timeout_of(uint32_t index) const;
    std::optional<uint32_t> free_block() const;
    layout::Group tiles_of(layout::Group group) const;
    void retire(uint32_t index, Cycles time);
    std::optional<uint32_t> next_queued() const;
    void issue_queued(uint32_t index, Cycles time);
    void issue(Job job, Cycles time);
    void send(const Job& job, uint32_t slot_index, uint32_t block_index, Cycles time);
    bool is_free(layout::Group group) const;
    std::optional<uint32_t> first_free_run(const Job& job) const;

    blackhole::X280& cluster_;
    const blackhole::TileId first_core_;
    const blackhole::X280Clock clock_;
    Holdings& holdings_;
    const bool journals_results_;
    const Cycles deadline_;
    /// While the kernels start or exit: when all of them must have.
    std::optional<Cycles> grid_deadline_;
    std::vector<std::optional<Slot>> slots_;
    std::deque<Job> incoming_;
    std::deque<Job> from_afar_;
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
