#pragma once

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <vector>

#include "host/card_time.hpp"
#include "komorebi/abi/km_abi.h"
#include "sunfleck/run.hpp"

namespace sunfleck::detail {

/// A command as a dispatcher has it.
struct Job {
    enum class Source : uint8_t {
        kHost,
        kEngine,  ///< A graph or stream on the card.
        kThread,
        kForwarder,  ///< It is one island's part of another job.
    };

    Handle handle = 0;
    uint32_t handler = 0;
    uint32_t flags = 0;
    /// Over all islands; each dispatcher sends to its own part.
    layout::Group group;
    std::array<uint32_t, KM_COMMAND_ARGS> args{};
    std::vector<std::byte> block;
    uint32_t program = 0;
    Cycles arrives_at = 0;
    /// In place of the load's, unless 0.
    Cycles deadline = 0;
    Source source = Source::kHost;
    /// The handle of the graph or stream, and its node or operation; or the thread's number.
    Handle engine = 0;
    uint32_t place = 0;
    /// How many later jobs have left the queue before it.
    uint32_t overtaken = 0;
    /// The same for all islands' parts of one command, and 0 for a command that has not been cut.
    uint64_t family = 0;
    /// Whose dispatcher has it.
    uint32_t island = 0;
    /// The CommandTimeout, once it has been given up.
    std::exception_ptr failure;

    bool is_queued() const { return (flags & KM_FLAG_QUEUE) != 0; }
    /// The number of the thread that it is for, if it is not for cores.
    std::optional<uint32_t> thread() const {
        return group.first >= KM_FIRST_THREAD ? std::optional(group.first - KM_FIRST_THREAD)
                                              : std::nullopt;
    }
};

/// As its receiver sees it, but for its slot.
inline km_command_t command_of(const Job& job, uint32_t sequence) {
    const auto& a = job.args;
    return {sequence,
            job.handler | job.flags << 8 | job.program << 24,
            job.group.first | job.group.count << 16,
            a[0],
            sequence,
            a[1],
            a[2],
            a[3],
            sequence,
            a[4],
            a[5],
            a[6],
            sequence,
            a[7],
            a[8],
            a[9]};
}

/// Why a dispatcher refuses a command. The numbers are Komorebi's.
enum Refusal : uint32_t {
    kRefusedHandler = 1,
    kRefusedFlags = 2,
    kRefusedGroup = 3,
    kRefusedQueueFull = 9,
    kRefusedQueuedRun = 10,
    kRefusedBusy = 11,
    kRefusedProgram = 13,
    kRefusedThreadFull = 14,
};

/// Threads are numbered 3 * island + cluster, and clusters from 1.
constexpr uint32_t kThreadsOnAnIsland = 3;
constexpr uint32_t island_of_thread(uint32_t number) { return (number - 1) / kThreadsOnAnIsland; }

/// The ranks that are in both.
inline layout::Group common_part(layout::Group one, layout::Group other) {
    const uint32_t first = std::max(one.first, other.first);
    const uint32_t end = std::min(one.first + one.count, other.first + other.count);
    return {first, end - std::min(end, first)};
}

/// Which of a run's programs each rank holds.
class Holdings {
public:
    /// Every rank holds all.
    Holdings() = default;
    /// Each holds at most one, and at first none.
    explicit Holdings(uint32_t ranks) : programs_(ranks, kNone) {}

    bool can_change() const { return !programs_.empty(); }
    void give(layout::Group group, uint32_t program) {
        std::fill_n(programs_.begin() + group.first, group.count, program);
    }
    std::optional<uint32_t> program_of(uint32_t rank) const {
        return !can_change()              ? std::optional(0U)
               : programs_[rank] != kNone ? std::optional(programs_[rank])
                                          : std::nullopt;
    }
    /// Whether the job's program is on all of these, or it needs none.
    bool suit(const Job& job, layout::Group group) const {
        return !can_change() || job.handler == KM_HANDLER_NOP ||
               job.handler > KM_HANDLER_USER_MAX ||
               std::count(programs_.begin() + group.first,
                          programs_.begin() + group.first + group.count,
                          job.program) == group.count;
    }

private:
    static constexpr uint32_t kNone = ~0U;
    std::vector<uint32_t> programs_;
};

}  // namespace sunfleck::detail
