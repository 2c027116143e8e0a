// How the race detector, the profile's recorder and the timeline follow a launch. An observer may
// report findings. It changes no result and no time, so a launch runs the same without it.
#pragma once

#include <optional>
#include <span>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "report/sink.hpp"

namespace sunfleck::ascend {

/// Enough of what a store puts in GM to tell that another puts the same there.
struct Content {
    uint64_t digest = 0;  ///< 0 if unknown
    bool is_uniform =
        false;  ///< All its bytes are alike, so the digest is the same for any extent.
};

/// What a core's flags have done so far, so that a finding need not ask for one that is there.
class FlagHistory {
public:
    struct Set {
        Label label;
        uint32_t after_step;  ///< of the pipe that sets it
        bool is_waited_for;
    };
    /// The latest that the kernel has issued from the one pipe to the other, if any.
    virtual std::optional<Set> last_set(pipe_t source, pipe_t target) const = 0;

protected:
    ~FlagHistory() = default;
};

/// An instruction that is about to have its effect, or a Routine that has just had it.
struct Execution {
    uint32_t core;
    const Instruction& instruction;
    /// Its number among the instructions of its pipe, from 1.
    uint32_t step;
    /// What it knows to be over on its own core.
    const PipeClock& clock;
    /// The same for the other cores, or null if nothing. It lasts as long as the launch.
    const CardClock* card_clock;
    Findings& findings;
    const FlagHistory& flags;
    Content content{};
    /// Whether its block has two cores of its kind.
    bool has_sister = false;
};

/// An instruction at work, or a pipe held up by a wait. Times are cycles.
struct PipeSpan {
    uint32_t core;
    pipe_t pipe;
    bool waits;
    int flag;  ///< the one that a WaitFlag waits for, or -1
    Label label;
    double start;
    double end;
    uint32_t cycles = 0;  ///< what the instruction costs
};

class Observer {
public:
    /// On the core's worker, while other cores run: it may touch only what it keeps for this core.
    virtual void on_execution(const Execution& /*execution*/) {}
    /// On the host's thread, when no core runs.
    virtual void on_round_end(report::Sink& /*sink*/) {}
    /// After the last round, even of a launch that has failed.
    virtual void on_launch_end(report::Sink& /*sink*/) {}
    /// A launch is faster if no observer does.
    virtual bool follows_spans() const { return true; }
    /// On the host's thread too. The spans of each pipe come in order of time.
    virtual void on_span(const PipeSpan& /*span*/) {}

protected:
    ~Observer() = default;
};

using Observers = std::span<Observer* const>;

}  // namespace sunfleck::ascend
