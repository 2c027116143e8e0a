// The pipes of one core: their queues, their flags, and what each knows of the others.
//
// An instruction runs as soon as its pipe is not blocked, which is nearly always as it is issued.
// That is one of the orders that the card could take; the clocks show whether another would have
// given a different result.
//
// After every call, the head of each queue is blocked, `queued_` counts all queues' entries, and
// the scalar unit's own queue is empty. A pipe's `work` holds the instructions of its queued work
// steps, in their order. A step enters the trace when it runs.
#pragma once

#include <optional>
#include <vector>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/observer.hpp"
#include "ascend/pipes/auto_sync.hpp"
#include "ascend/pipes/trace.hpp"

namespace sunfleck::ascend {

class Pipes final : public FlagHistory {
public:
    /// The rest of the core.
    class Owner {
    public:
        /// `clock` is what the instruction knows as it starts.
        virtual void execute(const Instruction& instruction, uint32_t step,
                             const PipeClock& clock) = 0;
        /// `clock` holds all that the flag vouches for.
        virtual void send(Step cross_core_set, const Label& label, const PipeClock& clock) = 0;

    protected:
        ~Owner() = default;
    };

    /// With `auto_sync`, it adds the orderings that the card's compiler would.
    Pipes(Owner& owner, Trace& trace, Findings& findings, bool auto_sync)
        : owner_(owner),
          trace_(trace),
          findings_(findings),
          auto_sync_(auto_sync ? std::make_optional<AutoSync>() : std::nullopt) {}

    void issue(const Instruction& instruction);
    /// Any but a cross-core wait, which holds back the scalar unit and no pipe.
    void issue(const Sync& sync);
    /// The scalar unit waits for all that it has issued to V, MTE2 or MTE3.
    void wait_for(pipe_t pipe, const Label& label);
    /// Drains, then checks that no flag is up.
    void finish();

    /// What is known to everything that is issued from now on.
    PipeClock& scalar_clock() { return pipes_[PIPE_S].known; }
    /// What a pipe knows once its work so far is over.
    PipeClock all_done(pipe_t pipe) const;
    /// Adds a site for each blocked pipe, and returns the likeliest cause; empty if none is
    /// blocked.
    std::string explain_blocked(report::Finding& finding) const;
    bool holds_a_cross_core_set() const { return held_cross_core_sets_ != 0; }
    std::optional<Set> last_set(pipe_t source, pipe_t target) const override;

private:
    /// The memory that an instruction writes, and the first two that it reads.
    using Touched = std::array<Access, 3>;

    struct Queued {
        Step step;
        Label label;
        PipeClock known_at_issue;
        int64_t ordinal = 0;  ///< of a wait, among its flag's
    };
    struct Pipe {
        PipeClock known;
        uint32_t steps = 0;
        Fifo<Queued> queue;
        Fifo<Instruction> work;
        Touched last_touched;
    };
    struct Flag {
        uint16_t number = 0;
        int64_t sets = 0;  // both as issued
        int64_t waits = 0;
        Fifo<PipeClock> raised;
        Label last_set;
        uint64_t set_number = 0;  // of that one, among all flags' sets
        uint32_t set_after_step = 0;
        Touched before_set;
    };
    struct UnitFlag {
        bool up = false;
        uint32_t flip = 0;
    };
    struct Flip {
        PipeClock clock;
        Label label;
    };

    void count_set(const Sync& set);
    /// The scalar unit waits until every pipe is idle.
    void drain(const Label& label);
    /// Makes the flag's state, if this is its first use.
    Flag& open_flag(uint16_t flag);
    Flag& flag_state(uint32_t flag) { return flags_[flag_slots_[flag] - 1]; }
    const Flag& flag_state(uint32_t flag) const { return flags_[flag_slots_[flag] - 1]; }
    /// `instruction` is null but for work.
    void submit(pipe_t pipe, Step step, const Label& label, const Instruction* instruction);
    void hold(pipe_t pipe, Step step, const Label& label, const Instruction* instruction);
    void run_unblocked();
    bool try_run(pipe_t pipe, Step step, const Label& label, const PipeClock& known_at_issue,
                 const Instruction* instruction);
    bool try_work(const Instruction& instruction);

    [[noreturn]] void deadlock(const Label& label, const std::string& scalar_action) const;
    void flag_left_set(const Flag& flag, const Label* set_again) const;
    /// For a wait whose flag was never set: points to one that is up, and may have been meant.
    void suggest_mix_up(uint16_t awaited, report::Finding& finding) const;
    static std::string guarded_memory(const Touched& touched, pipe_t other_pipe);
    static Touched touched_by(const Instruction& instruction);

    Owner& owner_;
    Trace& trace_;
    Findings& findings_;
    std::optional<AutoSync> auto_sync_;
    std::array<Pipe, kPipes> pipes_;
    size_t queued_ = 0;
    size_t held_cross_core_sets_ = 0;
    uint64_t sets_ = 0;
    std::array<uint16_t, kFlags> flag_slots_{};  // 0, or one more than the index in flags_
    std::vector<Flag> flags_;
    std::array<UnitFlag, facts(Space::kL0C).bytes / kSumFractalBytes> unit_flags_;
    std::vector<Flip> flips_;
};

}  // namespace sunfleck::ascend
