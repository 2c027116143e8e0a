// A loaded program. Every time here is card time; the card advances only inside these calls.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "sunfleck/engines.hpp"
#include "sunfleck/layout.hpp"
#include "sunfleck/program.hpp"
#include "sunfleck/tensor.hpp"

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
    /// Which of the run's programs it is for.
    uint32_t program = 0;
    /// In place of a group: the number of a thread, whose `kmx_program` gets it.
    std::optional<uint32_t> cluster{};
};

/// One island's part of a command that the host has cut.
struct CommandPart {
    uint32_t island;
    Handle handle;
};

/// An overlay for a live run. With no number it gets the lowest free one.
struct Addon {
    Overlay overlay;
    /// Its number becomes that of a command's handler, or of a dynamic one.
    bool handler = false;
    bool message = false;
    /// In place of the program's.
    std::map<std::string, Words> compile_args{};
};

struct Added {
    uint32_t number = 0;
    bool cached = false;
    /// Wall seconds for the build; card seconds for writing it to DRAM, and for telling the cores.
    double build_s = 0, write_s = 0, entry_s = 0;
};

/// A command that was given up, and needed cores to be reset.
struct Recovered {
    Handle handle;
    std::vector<uint32_t> cores;
    std::string text;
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
    uint64_t rejected = 0;
    /// How often the dispatcher has looked for the end of a run of messages.
    uint32_t message_checks = 0;
    /// The core that gave such a run up.
    std::optional<uint32_t> given_up_by{};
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

    /// Over islands `core` is its rank, and `local_core` its number on its island.
    uint32_t island = 0;
    uint32_t local_core = 0;
    /// The commands that it has given up, and whether it has been reset.
    uint32_t given_up = 0;
    bool reset = false;
    /// Where a CPU is.
    struct Live {
        std::optional<std::string> where;  ///< The name of the runtime's wait, if it is in one.
        uint32_t sequence = 0;             ///< 0 between commands.
        uint32_t slot = 0;
        uint32_t finished = 0;
    };
    /// Reader, writer, unpack, math and pack.
    std::array<Live, 5> live{};
    /// Of its last four traced commands: see Trace::Record.
    std::vector<std::array<uint32_t, 4>> trace{};
};

/// "core 3 reader waits in port". Over islands it begins "rank 121 (island 1, core 3)".
SUNFLECK_API std::string describe_core(const CoreState& state, bool over_islands = false);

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

    explicit Trace(std::map<Handle, std::vector<Record>> records,
                   std::vector<std::vector<Record>> by_core = {})
        : records_(std::move(records)), rows_(std::move(by_core)) {}

    /// By core, and by sequence number from 1. Zeros where the core had no part in the command.
    const std::vector<std::vector<Record>>& rows() const { return rows_; }

    /// By rank. Throws std::invalid_argument for a command that was not traced.
    const std::vector<Record>& command(Handle handle) const;
    Phases phases(Handle handle) const;
    /// Microseconds by which `a` was acknowledged after `b` was first taken.
    double lead(Handle a, Handle b) const;

private:
    std::map<Handle, std::vector<Record>> records_;
    std::vector<std::vector<Record>> rows_;
};

/// The waits throw WaitTimeout, CommandRejected, and, when the run ends in failure, KernelFailed,
/// CommandTimeout or WallLimitExceeded.
///
/// Over islands a Run is the view from one of them, with its own handles. Its dispatcher forwards
/// what a command has for the others.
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
    /// Waits for its event, and leaves that to be taken.
    void await_event(Handle handle, double timeout = 10);
    /// Waits for every command, and returns the number of events, which stay readable.
    size_t drain(double timeout = 10);

    std::optional<Event> event(Handle handle) const;
    void forget(std::span<const Handle> handles);
    /// The dispatcher's number for the command, and its cores; nothing until they are known.
    std::optional<uint32_t> sequence(Handle handle) const;
    std::optional<layout::Group> group(Handle handle) const;

    // Islands.

    /// The same run, as seen from that island.
    Run island(uint32_t index) const;
    /// Queues a part on each island that the group reaches. Wait for each on its own island.
    std::vector<CommandPart> submit_parts(const Command& command);
    /// Collectives over the whole of a copied tensor, queued in the same way.
    std::vector<CommandPart> all_gather(const JoinedTensor& tensor);
    std::vector<CommandPart> all_reduce(const JoinedTensor& tensor, const JoinedTensor& scratch);
    /// Allows collectives again, after one was given up.
    void clear_collectives();

    // Several programs, and overlays.

    /// Queues a change of these cores to another of the run's programs. It needs programs with
    /// groups.
    Handle load(uint32_t program, layout::Group group);
    /// Whether `submit` refuses a command for cores that lack its program. If not, the dispatcher
    /// does.
    bool checks_programs() const;
    void check_programs(bool on);
    BuiltProgram built(uint32_t program = 0) const;
    /// Builds an overlay, and tells every core of it. Throws ProgramError, with nothing changed.
    Added add(const Addon& addon, double timeout = 10);

    // Threads, by their numbers: 3 * island + cluster.

    /// Waits for `kmx_main` to return, and at the timeout asks the thread to stop. With
    /// SUNFLECK_KOMOREBI=0.6 a failure throws ThreadFailed.
    ThreadResult thread_result(uint32_t thread, double timeout = 10);
    /// The same for all. The first failure stops the others, and throws ThreadFailed.
    std::map<uint32_t, ThreadResult> thread_results(double timeout = 10);
    /// Throws std::out_of_range for an unknown thread or region.
    RegionPlace region(uint32_t thread, const std::string& name) const;
    /// After the end of the run.
    void read_region(uint32_t thread, const std::string& name, std::span<std::byte> out) const;
    void write_region(uint32_t thread, const std::string& name, std::span<const std::byte> bytes,
                      uint64_t offset = 0);

    // Recovery.

    /// Why a late command would end this run. Nothing if it would be given up.
    std::optional<std::string> recovery_refused() const;
    /// The CommandTimeout of a command that was given up and not waited for, or null.
    std::exception_ptr given_up(Handle handle) const;
    std::vector<Recovered> recoveries() const;
    /// Starts an idle core's kernels again, and returns the card seconds that this took.
    double reset_core(uint32_t core, double timeout = 10);
    /// Sends the queued commands, and runs the card until it rests, short of any deadline.
    void settle();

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
    explicit Run(std::shared_ptr<detail::LiveRun> run, uint32_t index = 0)
        : run_(std::move(run)), island_(index) {}

    std::shared_ptr<detail::LiveRun> run_;
    uint32_t island_;
};

}  // namespace sunfleck
