// Graphs and streams: small programs that submit commands, run by the host or by the card itself.
//
// Both work on 16 wrapping unsigned registers. The builders are handles, so copies share one
// program. They throw std::invalid_argument past a limit, and are then unchanged.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sunfleck/errors.hpp"

namespace sunfleck::engines {

namespace detail {
struct Draft;
}

constexpr uint32_t kRegisters = 16;
using Registers = std::array<uint32_t, kRegisters>;
using Bytes = std::vector<std::byte>;

/// In these three, `owner` tells the builder that made it.
struct Register {
    uint32_t index;
    uint64_t owner;
};
struct Label {
    uint32_t index;
    uint64_t owner;
};
struct Node {
    uint32_t index;
    uint64_t owner;
};

/// A fixed word, or a register that is read when the command is submitted.
using Operand = std::variant<uint32_t, Register>;

/// A command to submit. At most 4 of its 10 arguments may be registers.
struct Call {
    uint32_t handler = 0;
    /// Without it the command is queued, and gets the lowest free run of `count` cores.
    std::optional<Operand> first{};
    Operand count = 0U;
    std::vector<Operand> args{};
    bool exclusive = false;
};

/// Why a graph or stream failed, or was refused.
enum class Reason : uint32_t {
    kNone,
    kHeader,
    kOpcode,
    kJump,
    kRegister,
    kTemplate,
    kSteps,
    kModZero,
    kDeadline,
    kNeverFits,
    kCancelled,
    kGroup,
    kNode,
    kEdge,
    kRuns,
    kKeptFull,
    kBusy,
    kReq,
};

/// "mod_zero" for kModZero.
SUNFLECK_API const char* name_of(Reason reason);

struct Event {
    /// kRound follows each round of a graph but its last, and only with SUNFLECK_KOMOREBI=0.6.
    enum class Kind : uint8_t { kProgress, kEnd, kError, kRound };

    Kind kind = Kind::kEnd;
    uint32_t req = 0;
    /// What a stream gave to `event` or `halt`; at a graph's end, its rounds.
    uint32_t value = 0;
    Reason reason = Reason::kNone;
    /// A stream's operation or a graph's node: the one that failed, or made the event.
    uint32_t place = 0;
    bool is_graph = false;
    Registers registers{};
    /// Since the start, on the 50 MHz timer.
    uint64_t ticks = 0;

    bool is_last() const { return kind == Kind::kEnd || kind == Kind::kError; }
};

/// A command as it was submitted.
struct Submitted {
    uint32_t node = 0;  ///< Of a stream, the operation.
    uint32_t run = 0;   ///< The round, from 0; with SUNFLECK_KOMOREBI=0.6, from 1.
    uint64_t handle = 0;
    uint32_t handler = 0;
    uint32_t first = 0;  ///< Of a queued command, where it ran.
    uint32_t count = 0;
    uint32_t flags = 0;
    std::vector<uint32_t> args;
    bool queued = false;
};

/// All that a graph or stream did.
struct Outcome {
    uint32_t runs = 0;
    std::vector<Submitted> commands;
    /// The progress events, and last the end or the error, unless a dry run got stuck.
    std::vector<Event> events;
};

/// The operations of a stream, or of a graph's cpu node. The destination comes first.
class SUNFLECK_API Code {
public:
    void set(Register a, uint32_t value);
    void mov(Register a, Register b);
    void add(Register a, Register b, Register c);
    void sub(Register a, Register b, Register c);
    void mul(Register a, Register b, Register c);
    void and_(Register a, Register b, Register c);
    void mod(Register a, Register b, Register c);
    void addi(Register a, Register b, uint32_t value);
    /// Logical, by the low 5 bits of `amount`.
    void shr(Register a, Register b, uint32_t amount);
    /// Steps the xorshift32 in register 15, and copies it.
    void rand(Register a);
    /// 1 if `a < b` (or `a >= b`), else 0. Each is 4 operations.
    void lt(Register d, Register a, Register b);
    void ge(Register d, Register a, Register b);

    /// A label here.
    Label label();
    /// A label to `bind` later.
    Label forward();
    void bind(Label label);
    void jmp(Label label);
    void jlt(Register a, Register b, Label label);
    void jeq(Register a, Register b, Label label);
    void jnz(Register a, Label label);

protected:
    Code(std::shared_ptr<detail::Draft> draft, uint32_t node)
        : draft_(std::move(draft)), node_(node) {}

    std::shared_ptr<detail::Draft> draft_;
    uint32_t node_;
};

struct StreamOptions {
    /// For each of its commands; 0 for the load's deadline.
    uint32_t deadline_microseconds = 0;
    uint32_t max_steps = 1 << 20;
    /// Register 15 starts with it. Not 0.
    uint32_t seed = 1;
    /// Its name among those that run at once.
    uint32_t req = 1;
};

/// A sequential program of at most 65,535 operations, which ends with `halt`.
class SUNFLECK_API Stream : public Code {
public:
    explicit Stream(const StreamOptions& options = {});
    static Stream decode(std::span<const std::byte> bytes);

    /// These share 15 registers. A new one starts at 0; equal constants get the same one.
    Register new_register();
    Register constant(uint32_t value);
    uint32_t registers_left() const;

    /// Waits for room among 16 commands in flight, or 64 queued, but not for completion.
    void submit(const Call& call, bool wants_result = false);
    /// Until at most this many of its commands are unfinished.
    void wait(uint32_t pending);
    /// The result word of the latest finished command that wanted one; 0 before any.
    void result(Register a);
    void event(Register a);
    /// The low 32 bits of the 50 MHz timer.
    void time(Register a);
    /// Waits for all its commands, and ends with the value of `a`.
    void halt(Register a);

    StreamOptions options() const;
    Bytes encode() const;

private:
    explicit Stream(std::shared_ptr<detail::Draft> draft) : Code(std::move(draft), 0) {}
};

struct GraphOptions {
    /// For each of its commands; 0 for the load's deadline.
    uint32_t deadline_microseconds = 0;
    uint32_t max_runs = 1;
    /// The most operations in one turn of a cpu node.
    uint32_t step_limit = 4096;
    uint32_t req = 1;
    /// The card keeps it for `Run::restart`.
    bool keep = false;
};

/// When a node starts: after at most 4 others. It counts as done if `skip_if_zero` then holds 0.
struct When {
    std::vector<Node> after{};
    std::optional<Register> skip_if_zero{};
};

class SUNFLECK_API CpuNode : public Code {
public:
    Node node() const;

private:
    friend class Graph;
    using Code::Code;
};

using Bindings = std::map<std::string, uint32_t>;

/// At most 256 nodes, 4,096 operations and 64 distinct commands. It runs in rounds.
class SUNFLECK_API Graph {
public:
    explicit Graph(const GraphOptions& options = {});
    static Graph decode(std::span<const std::byte> bytes);

    /// Registers are numbered as they are made.
    Register new_register();
    Register constant(uint32_t value);
    /// A register whose value is given at every run.
    Register binding(const std::string& name);
    /// Not 0 at the end of a round starts another.
    Register again();
    /// How many more registers can be made.
    uint32_t registers_left() const;

    Node command(const Call& call, const When& when = {}, std::optional<Register> result = {});
    CpuNode cpu(const When& when = {});
    Node join(const When& when = {});

    /// The first values of the registers made so far, for `Run::start` and its kin.
    std::vector<uint32_t> binding_values(const Bindings& values) const;
    GraphOptions options() const;
    /// With SUNFLECK_KOMOREBI=0.6 the bytes are Komorebi's alone, which hold no binding's name and
    /// no constant: give `binding_values` at the start. `encode_whole` always keeps both.
    Bytes encode() const;
    Bytes encode_whole() const;

private:
    explicit Graph(std::shared_ptr<detail::Draft> draft) : draft_(std::move(draft)) {}

    std::shared_ptr<detail::Draft> draft_;
};

/// A dry run with no card: commands finish in order, and `result_of` gives their result words.
/// `registers` replaces the first values of the lowest registers. It stops short after so many
/// passes, each of which ends when a command or a round does.
SUNFLECK_API Outcome simulate(std::span<const std::byte> encoded,
                              std::span<const uint32_t> registers = {},
                              const std::function<uint32_t(const Submitted&)>& result_of = {},
                              uint32_t cores = 120, uint64_t max_passes = UINT64_MAX);

/// What is first wrong with some bytes, and at which node or operation.
struct Damage {
    Reason reason;
    uint32_t place;
};
constexpr uint32_t kNoNode = 0xFFFF;
/// Nothing, if they are a whole graph or stream.
SUNFLECK_API std::optional<Damage> check(std::span<const std::byte> encoded);

/// A graph or stream in the card's memory.
struct Upload {
    uint64_t id = 0;
};

}  // namespace sunfleck::engines

namespace sunfleck {

/// The card would not start a graph or stream. The run goes on.
struct SUNFLECK_API EngineRejected : Error {
    using Error::Error;

    engines::Reason reason = engines::Reason::kNone;
};

/// A graph or stream failed. The run goes on, unless the reason is kDeadline.
struct SUNFLECK_API EngineError : Error {
    using Error::Error;

    engines::Event event;
    /// Its events before that.
    std::vector<engines::Event> earlier{};
};

/// The host's timeout passed. The graph or stream goes on, and can be waited for again.
struct SUNFLECK_API EngineTimeout : WaitTimeout {
    using WaitTimeout::WaitTimeout;
};

}  // namespace sunfleck
