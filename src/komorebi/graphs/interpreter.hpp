// Runs a graph or stream step by step. It knows neither the card nor time: its caller submits the
// commands that it asks for, and tells it when they finish.
#pragma once

#include <deque>

#include "komorebi/graphs/script.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::engines::detail {

class Interpreter {
public:
    /// What a step came to. Nothing: call `step` again, unless `is_waiting`.
    using Request = std::variant<std::monostate, Submitted, Event>;

    Interpreter(std::shared_ptr<const Script> script, const Registers& registers, uint32_t cores);

    /// Runs a bounded number of operations. An end or an error is the last Event, and comes
    /// only when every command has finished. `ticks` is the 50 MHz timer.
    Request step(uint64_t ticks);
    /// It can go on only after `finish`.
    bool is_waiting() const { return waiting_; }
    /// The command that `place` submitted has finished.
    void finish(uint32_t place, uint32_t flags, uint32_t result);
    /// Submits nothing more, and ends with an error, unless it has failed already.
    void fail(Reason reason, uint32_t place);
    /// A command that it asked for will not be run. `fail` must follow.
    void withdraw(uint32_t flags) { --((flags & KM_FLAG_QUEUE) != 0 ? queued_ : placed_); }
    /// The error, at once: its commands will never finish.
    Event abandon(Reason reason, uint32_t place, uint64_t ticks);

    const Script& script() const { return *script_; }
    /// The node or operation that it is at.
    uint32_t place() const { return script_->is_graph ? node_ : pc_; }
    uint32_t runs() const { return runs_; }
    /// Operations and nodes so far, which is what it costs.
    uint64_t work() const { return work_; }

private:
    uint32_t unfinished() const { return placed_ + queued_; }
    Request wait();
    Event event(Event::Kind kind, uint32_t value) const;

    void begin_round();
    Request step_graph();
    void complete(uint32_t node);
    /// Returns true if the code of `node_` has reached its end.
    bool run_code(Request& request);
    /// False if the operation has to wait, or has failed.
    bool run_stream_operation(const Operation& operation, Request& request);
    /// False if there is no room, or if it has failed.
    bool submit(const Template& command, Request& request);

    std::shared_ptr<const Script> script_;
    Registers registers_;
    uint32_t cores_;
    bool is_later_release_ = follows_later_release();
    std::vector<std::vector<uint32_t>> successors_;
    /// By node: predecessors that are not done in this round.
    std::vector<uint32_t> missing_;
    /// The first is the node being run.
    std::deque<uint32_t> ready_;
    bool node_has_begun_ = false;
    uint32_t node_ = 0;
    uint32_t pc_ = 0;
    uint32_t steps_ = 0;
    uint32_t runs_ = 0;
    uint32_t placed_ = 0;
    uint32_t queued_ = 0;
    uint32_t last_result_ = 0;
    uint64_t work_ = 0;
    std::optional<uint64_t> start_;
    uint64_t ticks_ = 0;
    bool waiting_ = false;
    Reason reason_ = Reason::kNone;
    uint32_t failed_at_ = 0;
};

/// "graph 1 failed at node 3 (mod_zero): …"
std::string text_of(const Event& error);

}  // namespace sunfleck::engines::detail
