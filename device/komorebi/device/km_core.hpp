// What every role stands on: L1, the clock, timed waits and giving up.
#pragma once

#include <initializer_list>

#ifdef COMPILE_FOR_TRISC
#include "api/compute/cb_api.h"
#include "api/compute/common.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif
#include "komorebi/device/km_codes.hpp"
#include "komorebi/device/km_command.hpp"
#include "komorebi/device/km_island.hpp"
#include "sunfleck_device/km_control.h"

namespace km {

FORCE_INLINE volatile tt_l1_ptr uint32_t* l1(uint32_t address) {
    return reinterpret_cast<volatile uint32_t*>(uintptr_t{address});
}

/// The core's cycle counter, at 1,350 MHz.
FORCE_INLINE uint64_t wall64() { return sunfleck::device::common().clock(); }
FORCE_INLINE uint32_t wall() { return static_cast<uint32_t>(wall64()); }

/// Whether `pages` pages from `pointer`, which is that of a buffer's end, lie inside the buffer.
FORCE_INLINE bool item_fits(uint32_t cb, uint32_t pointer, uint32_t pages) {
    const sunfleck::device::BufferShape shape = sunfleck::device::common().buffer_shape(cb);
    return pointer - shape.base + pages * shape.page_bytes <= shape.pages * shape.page_bytes;
}

/// The data that the host gave with `submit(block=...)`.
struct Block {
    const volatile tt_l1_ptr uint32_t* words;
    uint32_t bytes;
};

namespace detail {

using sunfleck::device::common, sunfleck::device::dataflow, sunfleck::device::runtime;
using sunfleck::device::Until, sunfleck::device::WaitEnd, sunfleck::device::WaitLabel;

FORCE_INLINE Control& control() {
    return *reinterpret_cast<Control*>(uintptr_t{sunfleck::device::kControlAddress});
}

#ifdef SUNFLECK_KM_RECOVERS
constexpr bool kRecovers = true;
#else
constexpr bool kRecovers = false;
#endif

#ifndef SUNFLECK_KM_FIRST_ARGS
#define SUNFLECK_KM_FIRST_ARGS 0, 0, 0
#endif

/// This CPU: reader, writer, unpack, math or pack.
#if defined(COMPILE_FOR_TRISC)
constexpr uint32_t kOwnPart = 2 + COMPILE_FOR_TRISC;
#elif defined(COMPILE_FOR_BRISC)
constexpr uint32_t kOwnPart = 0;
#else
constexpr uint32_t kOwnPart = 1;
#endif

using sunfleck::device::Toll;

FORCE_INLINE void pay(Toll toll, uint32_t times = 1) { common().pay(toll, times); }

FORCE_INLINE WaitLabel placed(WaitLabel label, uint32_t where) {
    label.place = where;
    return label;
}

/// A limit in units of 1,024 cycles, as the card's waits take it.
constexpr uint64_t cycles_of(uint64_t limit) {
    return limit == 0 ? sunfleck::device::kUntilStop : limit * kLimitUnitCycles;
}

/// The part of a role that movers and compute share.
class Role {
public:
    FORCE_INLINE uint32_t me() const { return sunfleck::device::this_cpu().core; }

    /// Word `index` of this role's list in `Program(args=...)`.
    FORCE_INLINE uint32_t arg(uint32_t index) const {
        constexpr uint32_t kFirsts[] = {SUNFLECK_KM_FIRST_ARGS};
        constexpr uint32_t kOwn = kOwnPart < 2 ? kMoverStartWords + kFirsts[kOwnPart % 2]
                                               : kComputeStartWords + kFirsts[2];
        const auto& cpu = sunfleck::device::this_cpu();
        return sunfleck::device::argument_at<uint32_t>(cpu.arguments + 4 * kOwn,
                                                       cpu.argument_count - kOwn, index);
    }

    FORCE_INLINE const StartArgs& args() const {
        return *reinterpret_cast<const StartArgs*>(uintptr_t{get_arg_addr(0)});
    }

    FORCE_INLINE bool stop() const { return *l1(SUNFLECK_KM_CONTROL(stop)) != 0; }

    Block block(const km_command_t& command) const {
        return (flags(command) & KM_FLAG_BLOCK) != 0 ? Block{l1(command.a7), command.a8}
                                                     : Block{nullptr, 0};
    }

    /// Records a give-up, unless this kernel has one already. Any but one at a deadline stops the
    /// core.
    [[gnu::cold, gnu::noinline]] void gave_up(uint32_t word, uint32_t code, uint32_t where,
                                              uint32_t slot, uint32_t sequence) const {
        GiveUp& record = control().give_ups[word < kStCompute ? word : kStCompute];
        if (record.code == kGaveNone ||
            (record.code == kGaveDeadline && record.sequence != sequence)) {
            record = {code, where, slot, sequence};
        }
        if (!stop() && !(kRecovers && code == kGaveDeadline)) {
            common().store_word(SUNFLECK_KM_CONTROL(stop), kEndGaveUp);
        }
    }

    /// Tests `ready` until it holds (kGaveNone), `limit` units have passed (kGaveLimit; 0 for no
    /// limit), or `grace` units have passed since the stop flag (kGaveStop), or the command
    /// is given up (kGaveDeadline). Records nothing. The CPU is parked between tests, until
    /// something on its core changes.
    template <class Ready>
    uint32_t poll(Ready&& ready, uint32_t limit, uint32_t grace = 0) const {
        return poll_for({"a condition that it polls"}, ready, limit, grace);
    }

    // The rest is for km:: itself.

    /// Whether the present command is being given up.
    FORCE_INLINE bool is_aborted() const { return kRecovers && runtime().is_aborted(); }

    template <class Ready>
    uint32_t poll_for(const WaitLabel& what, Ready&& ready, uint32_t limit,
                      uint32_t grace = 0) const {
        if (ready()) {
            return kGaveNone;
        }
        uint64_t until = limit == 0 ? ~uint64_t{0} : wall64() + cycles_of(limit);
        uint32_t outcome = kGaveLimit;
        for (;;) {
            common().await_activity(until, what);
            if (ready()) {
                outcome = kGaveNone;
                break;
            }
            if (is_aborted()) {
                outcome = kGaveDeadline;
                break;
            }
            if (outcome != kGaveStop && stop()) {
                outcome = kGaveStop;
                until = wall64() + uint64_t{grace} * kLimitUnitCycles;
            }
            if (common().has_passed(until)) {
                break;
            }
        }
        common().end_polling();
        return outcome;
    }

    /// Gives up in the current command. Always false.
    bool give_up(uint32_t code, uint32_t where) const {
        gave_up(record_, code, where, km::slot(command_), command_.sequence);
        return false;
    }

    /// True if a wait ended well; otherwise gives up.
    FORCE_INLINE bool survived(WaitEnd end, uint32_t where) const {
        return __builtin_expect(end == WaitEnd::kReady, 1) ||
               give_up(static_cast<uint32_t>(end), where);
    }

    FORCE_INLINE uint64_t wait_cycles(uint32_t times = 1) const {
        return cycles_of(uint64_t{wait_limit_} * times);
    }

    /// Waits, within the wait limit, for a count in L1 to reach `value`.
    FORCE_INLINE bool await_count(uint32_t address, uint32_t value, uint32_t where,
                                  const WaitLabel& what) const {
        return survived(common().await_word(address, Until::kReached, value, wait_cycles(),
                                            placed(what, where)),
                        where);
    }

    const km_command_t& command() const { return command_; }

protected:
    explicit Role(uint32_t record) : record_(record), wait_limit_(args().wait_limit) {
        common().cancel_waits_by(SUNFLECK_KM_CONTROL(stop));
    }

    /// Waits for a count that says that there is a command. The reader keeps the idle limit for
    /// all.
    FORCE_INLINE bool await_command(uint32_t address, uint32_t value, uint32_t where) const {
        const WaitEnd end =
            stop()
                ? WaitEnd::kStopped
                : common().await_word(address, Until::kReached, value,
                                      cycles_of(record_ == kStReader ? args().idle_limit : 0),
                                      placed({.text = "the next command", .is_idle = true}, where));
        return survived(end, where);
    }

    /// Runs this CPU's share of the present command, which the dispatcher may give up meanwhile.
    template <class Work>
    FORCE_INLINE void as_task(Work&& work) const {
        if constexpr (!kRecovers) {
            return work();
        }
        const uint32_t mark = SUNFLECK_KM_CONTROL(aborted) + 4 * km::slot(command_);
        runtime().begin_task(command_.sequence, mark);
        work();
        if (__builtin_expect(runtime().end_task(), 0)) {
#ifndef COMPILE_FOR_TRISC
            noc_async_full_barrier();
#endif
            common().await_word(
                mark, Until::kDifferent, command_.sequence, sunfleck::device::kUntilStop,
                placed({.text = "the others to leave a command that was given up", .is_idle = true},
                       kWhereClear));
        }
    }

    /// The loop of the four CPUs that run the commands which the reader accepts. `serve` gets the
    /// number of commands so far.
    template <class Serve>
    FORCE_INLINE void follow(uint32_t cpu, uint32_t where, Serve&& serve) {
        const uint32_t started = SUNFLECK_KM_CONTROL(started) + 4 * cpu;
        common().store_word(started, 1);
        for (uint32_t taken = 1; await_command(SUNFLECK_KM_CONTROL(accepted), taken, where);
             ++taken) {
            command_ = control().ring[(taken - 1) % kRingCommands];
            // The card can show a command half written. Here it lands whole, so this stays 0.
            control().torn_commands[cpu] += KM_LANDED(&command_) ? 0 : 1;
            common().store_word(started, taken + 1);
            if (handler(command_) == KM_HANDLER_EXIT) {
                return leave(kEndExit);
            }
            as_task([&] { serve(taken); });
        }
        leave(control().stop);
    }

    void leave(uint32_t how) const { control().ends[record_] = how; }

    km_command_t command_{};

private:
    uint32_t record_;
    uint32_t wait_limit_;
};

}  // namespace detail

#ifndef COMPILE_FOR_TRISC
namespace detail {

/// A NoC address of that island's.
FORCE_INLINE uint64_t on_island(uint32_t holder, uint64_t address) {
    return holder == island() ? address
                              : address | uint64_t{holder + 1} << sunfleck::device::kFarCardShift;
}

/// An address in the L1 of a rank of any island.
FORCE_INLINE uint64_t rank_address(uint32_t rank, uint32_t address) {
    return on_island(island_of(rank),
                     sunfleck::device::core_address(core_on_island(rank), address));
}

}  // namespace detail

/// A kernel on one of the two data-movement CPUs.
class Core : public detail::Role {
public:
#ifdef COMPILE_FOR_BRISC
    Core() : Role(kStReader) {}
#else
    Core() : Role(kStWriter) {}
#endif

    /// The NoC address of `address` in the L1 of core number `core`, which is on this island.
    FORCE_INLINE uint64_t core_noc(uint32_t core, uint32_t address) const {
        if (crosses(core)) {
            detail::common().report(
                "crosses-island",
                {"rank {} is on another island, so its address is that of this island's core {}",
                 core, detail::core_on_island(core)},
                "");
        }
        return sunfleck::device::core_address(detail::core_on_island(core), address);
    }

    /// A barrier within the wait limit, for kFlushReads or kFlushWrites. A failure goes to the
    /// record `word`.
    bool flushed(uint32_t what, uint32_t word) const {
        const auto is_over = [&] {
            return ((what & kFlushReads) == 0 || ncrisc_noc_reads_flushed(noc_index)) &&
                   ((what & kFlushWrites) == 0 || ncrisc_noc_nonposted_writes_flushed(noc_index));
        };
        const uint32_t code =
            poll_for(detail::placed({"its transfers"}, kWhereNocFlush), is_over, args().wait_limit);
        if (code != kGaveNone) {
            gave_up(word, code, kWhereNocFlush, km::slot(command_), command_.sequence);
        }
        return code == kGaveNone;
    }

    /// `poll` within the wait limit. False if it gave up.
    template <class Ready>
    bool wait(Ready&& ready, uint32_t where = kWhereData) const {
        const uint32_t code = poll_for(detail::placed({"a condition that it polls"}, where), ready,
                                       args().wait_limit);
        return code == kGaveNone || give_up(code, where);
    }

    /// `cb_reserve_back`, within the wait limit. False if it gave up.
    FORCE_INLINE bool reserve(uint32_t cb, uint32_t pages, uint32_t times = 1) const {
        return survived(detail::common().reserve_back(cb, pages, wait_cycles(times)), kWhereData);
    }

    /// `cb_wait_front`, within `times` the wait limit. False if it gave up.
    FORCE_INLINE bool wait_front(uint32_t cb, uint32_t pages, uint32_t times = 1) const {
        return survived(detail::common().wait_front(cb, pages, wait_cycles(times)), kWhereData);
    }
};

#endif

}  // namespace km
