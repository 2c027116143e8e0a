// The three roles, and the life of a command on a core.
//
// The dispatcher writes a command into the core's ring. The reader accepts it once the others have
// begun the one before, and all five CPUs run their bodies. The writer then waits for the others,
// and for the cores that report to it, and reports in its turn: to the first of the group in its
// row, from there to the leader, and from the leader to the dispatcher.
#pragma once

#include "komorebi/device/km_core.hpp"
#include "komorebi/device/km_group.hpp"

namespace km {

namespace detail {

/// If the command is not for the program's body: does this CPU's part of it, sets `succeeded`, and
/// returns true. It is in km_services.hpp.
template <class Kernel>
bool serve_runtime(Kernel& kernel, const km_command_t& command, bool& succeeded);

template <class Kernel>
FORCE_INLINE bool is_served([[maybe_unused]] Kernel& kernel, [[maybe_unused]] bool& succeeded) {
#ifdef SUNFLECK_KM_SERVES
    return serve_runtime(kernel, kernel.command(), succeeded);
#else
    return false;
#endif
}

}  // namespace detail

#ifndef COMPILE_FOR_TRISC
namespace detail {

/// Null unless the load traces this command.
FORCE_INLINE TraceRecord* trace_of(const Core& core, const km_command_t& command) {
    return command.sequence > core.args().traced_sequences
               ? nullptr
               : reinterpret_cast<TraceRecord*>(
                     const_cast<uint32_t*>(l1(core.args().trace_address))) +
                     (command.sequence - 1);
}

FORCE_INLINE void mail_dispatcher(uint32_t local, uint32_t place, uint32_t bytes) {
    using namespace sunfleck::device;
    noc_async_write(local, noc_address(kX280X, x280_y(kDispatcherCluster), place), bytes);
}

}  // namespace detail

class Reader : public Core {
public:
    /// Calls `body(command)` for each command, until the run ends.
    template <class Body>
    void run(Body&& body) {
        using namespace detail;
#ifndef COMPILE_FOR_BRISC
        static_assert(sizeof(Body) == 0, "km::Reader belongs in the reader's source");
#endif
        bool alive = check_in();
        for (uint32_t taken = 1; alive && accept(taken); ++taken) {
            if (handler(command_) == KM_HANDLER_EXIT) {
                return leave(kEndExit);
            }
            as_task([&] {
                if (bool succeeded = true; !is_served(*this, succeeded)) {
                    body(static_cast<const km_command_t&>(command_));
                }
                common().store_word(SUNFLECK_KM_CONTROL(finished), taken);
            });
            alive = stop() || await_followers(taken + 1, wait_cycles(), kWhereToken,
                                              "the writer and compute to start its last command");
        }
        leave(control().stop);
    }

    /// Waits for the stop flag (true) or the idle limit, and gives up either way.
    bool wait_stop(const km_command_t& /*command*/) {
        using namespace detail;
        if constexpr (kRecovers) {
            // No abort ends this wait: the word that it is given instead stays 0.
            runtime().begin_task(command_.sequence, sunfleck::device::kZerosAddress);
        }
        const bool stopped =
            common().await_word(SUNFLECK_KM_CONTROL(stop), Until::kDifferent, 0,
                                cycles_of(args().idle_limit),
                                placed({"the stop flag"}, kWhereStall)) != WaitEnd::kLimit;
        give_up(stopped ? kGaveStop : kGaveLimit, kWhereStall);
        return stopped;
    }

private:
    bool await_followers(uint32_t started, uint64_t limit, uint32_t where, const char* what) const {
        using namespace detail;
        for (uint32_t cpu = 0; cpu < kFollowers; ++cpu) {
            if (!survived(common().await_word(SUNFLECK_KM_CONTROL(started) + 4 * cpu,
                                              Until::kReached, started, limit,
                                              placed({.text = what, .is_idle = true}, where)),
                          where)) {
                return false;
            }
        }
        return true;
    }

    bool check_in() const {
        using namespace detail;
        // The load has a limit of its own for the start.
        if (!await_followers(1, sunfleck::device::kUntilStop, kWhereCheckin,
                             "the writer and compute to call run()")) {
            return false;
        }
        control().magic = kMagic;
        mail_dispatcher(SUNFLECK_KM_CONTROL(magic), kCheckInMail, 4);
        noc_async_write_barrier();
        return true;
    }

    bool accept(uint32_t taken) {
        using namespace detail;
        const uint32_t place = (taken - 1) % kRingCommands;
        const uint64_t began = args().traced_sequences != 0 ? wall64() : 0;
        if (!await_command(SUNFLECK_KM_CONTROL(ring) + place * sizeof(km_command_t),
                           command_.sequence + 1, kWhereNext)) {
            return false;
        }
        command_ = control().ring[place];
        if (TraceRecord* trace = trace_of(*this, command_)) {
            // The reader was parked, and made no passes. This estimates the card's from the time
            // waited, at 8 cycles for each slot of the ring.
            trace->taken = wall();
            trace->ring_passes = 1 + (wall64() - began) / (8 * kRingCommands);
        }
        uint32_t& warm = warm_handlers_[handler(command_) / 32];
        if (const uint32_t bit = 1U << handler(command_) % 32; (warm & bit) == 0) {
            warm |= bit;
            common().spend(args().cold_handler_cycles);
        }
        common().store_word(SUNFLECK_KM_CONTROL(accepted), taken);
        return true;
    }

    uint32_t warm_handlers_[8] = {};
};

class Writer : public Core {
public:
    /// Calls `body(command)` for each command. The core reports the command if that returns true.
    template <class Body>
    void run(Body&& body) {
#ifndef COMPILE_FOR_NCRISC
        static_assert(sizeof(Body) == 0, "km::Writer belongs in the writer's source");
#endif
        follow(detail::kWriterCpu, kWhereWriter, [&](uint32_t taken) {
            result_ = 0;
            const km_command_t& command = command_;
            static_assert(
                requires { static_cast<bool>(body(command)); },
                "a writer's body returns bool: true when its part of the command is done");
            bool succeeded = true;
            if (!detail::is_served(*this, succeeded)) {
                succeeded = static_cast<bool>(body(command));
            }
            noc_async_write_barrier();
            if (succeeded) {
                report(taken);
            }
        });
        noc_async_write_barrier();
    }

    /// The command's result word. Only the leader's reaches the host.
    void result(uint32_t value) { result_ = value; }

private:
    void report(uint32_t taken) {
        using namespace detail;
        TraceRecord* trace = trace_of(*this, command_);
        if (trace != nullptr) {
            trace->written = wall();
        }
        for (uint32_t cpu = 0; cpu < kFollowers; ++cpu) {
            if (!await_count(
                    SUNFLECK_KM_CONTROL(finished) + 4 * cpu, taken, kWhereCDone,
                    {.text = "the reader's and compute's bodies to return", .is_idle = true})) {
                return;
            }
        }

        pay(Toll::kCloseCommand);
        // Each island's part reports to its own dispatcher.
        const Partition part = ranks_on(island(), first(command_), count(command_));
        const uint32_t leader = part.start;
        const uint32_t end = leader + part.len;
        const uint32_t row_start = me() - sunfleck::device::this_cpu().column;
        const uint32_t row_leader = row_start > leader ? row_start : leader;
        const uint32_t row_end = row_start + SUNFLECK_COLUMNS;
        uint32_t reporters = me() != row_leader ? 0 : (row_end < end ? row_end : end) - me() - 1;
        if (me() == leader && end > row_end) {
            reporters += (end - row_start - 1) / SUNFLECK_COLUMNS;
        }
        const uint32_t reports = SUNFLECK_KM_CONTROL(reports) + 4 * slot(command_);
        if (reporters != 0 && !await_count(reports, reporters, kWhereComplete,
                                           {.text = "other cores to report", .is_idle = true})) {
            return;
        }
        if (stop()) {
            give_up(kGaveStop, kWhereComplete);
            return;
        }

        *l1(reports) = 0;
        if (me() == leader) {
            const uint32_t place = slot(command_) * sizeof(Acknowledgement);
            control().acknowledgement = {command_.sequence, result_, {}};
            mail_dispatcher(SUNFLECK_KM_CONTROL(acknowledgement), place, sizeof(Acknowledgement));
        } else if (const uint64_t count =
                       core_noc(me() == row_leader ? leader : row_leader, reports);
                   trace == nullptr) {
            noc_semaphore_inc<true>(count, 1);
        } else {
            // A trace has the time at which the count was acknowledged.
            noc_semaphore_inc(count, 1);
            noc_async_atomic_barrier();
        }
        ++control().completed;
        control().last_reported = command_.sequence;
        if (trace != nullptr) {
            trace->reported = wall();
        }
    }

    uint32_t result_ = 0;
};

#else

/// The compute kernel: one object on each of unpack, math and pack.
class Compute : public detail::Role {
public:
    Compute() : Role(kStCompute) {}

    /// Calls `body(command)` for each command, on all three CPUs.
    template <class Body>
    void run(Body&& body) {
        constexpr uint32_t kCpu = detail::kUnpackCpu + COMPILE_FOR_TRISC;
        follow(kCpu, kWhereCToken, [&](uint32_t taken) {
            if (bool succeeded = true; !detail::is_served(*this, succeeded)) {
                body(static_cast<const km_command_t&>(command_));
            }
            detail::common().store_word(SUNFLECK_KM_CONTROL(finished) + 4 * kCpu, taken);
        });
    }

    /// `cb_wait_front`, within `times` the wait limit. Unpack waits, and tells the other two.
    FORCE_INLINE bool wait_front([[maybe_unused]] uint32_t cb, [[maybe_unused]] uint32_t pages,
                                 [[maybe_unused]] uint32_t times = 1) const {
#ifdef TRISC_UNPACK
        const bool arrived =
            survived(detail::common().wait_front(cb, pages, wait_cycles(times)), kWhereCInput);
        detail::common().mailbox_send(arrived);
        return arrived;
#else
        return detail::common().mailbox_receive() != 0;
#endif
    }

    /// `cb_reserve_back`, within the wait limit. Only pack waits: on the others it is true.
    FORCE_INLINE bool reserve_back([[maybe_unused]] uint32_t cb,
                                   [[maybe_unused]] uint32_t pages) const {
#ifdef TRISC_PACK
        return survived(detail::common().reserve_back(cb, pages, wait_cycles()), kWhereCOutput);
#else
        return true;
#endif
    }
};

#endif

}  // namespace km

#ifdef SUNFLECK_KM_SERVES
#include "komorebi/device/detail/km_services.hpp"
#endif
