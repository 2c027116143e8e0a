// A loaded program. Every time here is card time; the card advances only inside these calls.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "sunfleck/engines.hpp"
#include "sunfleck/layout.hpp"
#include "sunfleck/program.hpp"

namespace sunfleck {

namespace detail {
class LiveRun;
struct Internals;
}  // namespace detail

/// A run's commands are numbered from 1.
using Handle = uint64_t;

struct Command {
    /// A name, or 0 to 239. Handler 0 runs the bodies too.
    std::variant<uint32_t, std::string> handler;
    /// All cores by default.
    std::optional<layout::Group> group{};
    /// Up to 10; the rest are 0.
    Words args{};
    /// Hold it, and those behind it, until no overlapping command is in flight.
    bool exclusive = false;
    /// Bring back the leader's result word, in place of the time.
    bool result = false;
    /// Ignore `group->first`, and take the lowest run of free cores.
    bool queued = false;
    /// Up to 1,024 bytes for `Core::block`. It leaves room for 7 arguments.
    std::vector<std::byte> block{};
};

struct Event {
    enum class Kind { kDone, kTimeout, kRejected };

    Handle handle = 0;
    Kind kind = Kind::kDone;
    /// The first core; the slot of a timeout; the reason of a rejection.
    uint32_t auxiliary = 0;
    /// At 50 MHz, from the issue into a slot to the leader's acknowledgement.
    std::optional<uint64_t> ticks;
    std::optional<uint32_t> result;

    /// Throws std::bad_optional_access for a command with `result`.
    double microseconds() const { return static_cast<double>(ticks.value()) / 50; }
};

struct RunResult {
    /// "none", "deadline", "fault", "wall_limit", "start", "grid_timeout" or "aborted".
    std::string error_name = "none";
    uint64_t commands = 0;
    uint64_t events = 0;
    uint32_t max_busy = 0;  ///< The most commands in flight at once.
    uint64_t last = 0;      ///< Ticks from the first command to the last event.
};

struct GiveUp {
    std::string code;
    std::string where;
    uint32_t slot = 0;
    uint32_t sequence = 0;
};

struct CoreState {
    struct Kernel {
        uint32_t end = 0;  ///< 0 not ended, 1 by the stop, 2 gave up, 3 aborted.
        std::optional<GiveUp> gave_up;
    };

    uint32_t core = 0;
    bool magic_ok = false;   ///< Its kernels all started.
    uint32_t runs = 0;       ///< Commands taken, the stop included.
    uint32_t completed = 0;  ///< Commands reported.
    Kernel reader, writer, compute;
    /// Commands that unpack, math and pack found torn.
    std::array<uint32_t, 3> compute_wrong{};
    TalkState talk;
};

/// What each core noted about the first commands of a run.
class SUNFLECK_API Trace {
public:
    /// Cycles, in 32 bits, when the core took the command, had written, and reported; ring passes.
    using Record = std::array<uint32_t, 4>;

    /// Times are microseconds from the first core's take.
    struct Phases {
        uint32_t count;
        double passes_mean;
        double last_seen;
        double last_done;
        double leader_sent;
        double push_after_last_done;
    };

    explicit Trace(std::map<Handle, std::vector<Record>> records) : records_(std::move(records)) {}

    /// By rank. Throws std::invalid_argument for a command that was not traced.
    const std::vector<Record>& command(Handle handle) const;
    Phases phases(Handle handle) const;
    /// Microseconds by which `a` was acknowledged after `b` was first taken.
    double lead(Handle a, Handle b) const;

private:
    std::map<Handle, std::vector<Record>> records_;
};

/// The waits throw WaitTimeout, CommandRejected, and, when the run ends in failure, KernelFailed,
/// CommandTimeout or WallLimitExceeded.
class SUNFLECK_API Run {
public:
    /// Only queues the command: it reaches the card in the next wait.
    Handle submit(const Command& command);
    /// All or none. Returns the first handle; the others follow it.
    Handle submit_many(std::span<const Command> commands);
    /// Sends the queued commands to the card, and waits for nothing.
    void store();

    /// A handle is forgotten once its event has been returned.
    Event wait(Handle handle, double timeout = 10);
    std::vector<Event> wait(std::span<const Handle> handles, double timeout = 10);
    Event wait_any(std::span<const Handle> handles, double timeout = 10);
    /// Waits for every command, and returns the number of events, which stay readable.
    size_t drain(double timeout = 10);

    std::optional<Event> event(Handle handle) const;
    void forget(std::span<const Handle> handles);
    /// The dispatcher's number for the command, and its cores; nothing until they are known.
    std::optional<uint32_t> sequence(Handle handle) const;
    std::optional<layout::Group> group(Handle handle) const;

    // Graphs and streams, as `encode` gives them. `registers` replaces the first values of the
    // lowest registers, and must cover a graph's bindings: see Graph::binding_values.

    /// The host decides and submits. An error of the graph or stream is returned, not thrown.
    engines::Outcome run_hostfed(std::span<const std::byte> encoded,
                                 std::span<const uint32_t> registers = {}, double timeout = 10);
    engines::Upload upload(std::span<const std::byte> encoded);
    /// Frees an upload, and the graph kept from it.
    void release(engines::Upload upload);
    /// The card decides. At most 4 streams and 2 graphs run at once, each with its own `req`, and 8
    /// graphs are kept. Throws EngineRejected.
    Handle start(engines::Upload upload, std::span<const uint32_t> registers = {},
                 std::optional<bool> kept = {});
    Handle restart(uint32_t req, std::span<const uint32_t> registers = {});
    /// It submits no more, and fails once its commands have finished.
    void cancel(Handle handle);
    /// Its progress events and then its end; forgets the handle. Throws EngineError, EngineTimeout.
    std::vector<engines::Event> wait_engine(Handle handle, double timeout = 10);
    /// Those so far.
    std::vector<engines::Event> engine_events(Handle handle) const;

    /// Drains, then lets the kernels return. Does nothing if the run has ended.
    RunResult stop(double timeout = 10);
    /// Ends the run without waiting for its commands.
    void abort();
    bool is_live() const;

    // After the end of the run.
    RunResult result() const;
    std::vector<CoreState> state() const;
    std::optional<Trace> trace() const;

    /// The state of the cores right now, during the run too.
    std::vector<CoreState> inspect() const;
    /// What each kernel of these cores is doing, as in the report of a hang.
    std::string whereabouts(std::optional<layout::Group> group = {}) const;

private:
    friend class Session;
    friend struct detail::Internals;
    explicit Run(std::shared_ptr<detail::LiveRun> run) : run_(std::move(run)) {}

    std::shared_ptr<detail::LiveRun> run_;
};

}  // namespace sunfleck
