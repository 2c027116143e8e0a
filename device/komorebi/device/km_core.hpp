// What every role stands on: L1, the clock, timed waits and giving up.
#pragma once

#ifdef COMPILE_FOR_TRISC
#include "api/compute/cb_api.h"
#include "api/compute/common.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif
#include "komorebi/device/km_codes.hpp"
#include "komorebi/device/km_command.hpp"
#include "sunfleck_device/km_control.h"

namespace km {

FORCE_INLINE volatile tt_l1_ptr uint32_t* l1(uint32_t address) {
    return reinterpret_cast<volatile uint32_t*>(uintptr_t{address});
}

/// The core's cycle counter, at 1,350 MHz.
FORCE_INLINE uint64_t wall64() { return sunfleck::device::common().clock(); }
FORCE_INLINE uint32_t wall() { return static_cast<uint32_t>(wall64()); }

/// The data that the host gave with `submit(block=...)`.
struct Block {
    const volatile tt_l1_ptr uint32_t* words;
    uint32_t bytes;
};

namespace detail {

using sunfleck::device::common, sunfleck::device::dataflow;
using sunfleck::device::Until, sunfleck::device::WaitEnd, sunfleck::device::WaitLabel;

FORCE_INLINE Control& control() {
    return *reinterpret_cast<Control*>(uintptr_t{sunfleck::device::kControlAddress});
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
#ifdef COMPILE_FOR_TRISC
        constexpr uint32_t kOwn = kComputeStartWords;
#else
        constexpr uint32_t kOwn = kMoverStartWords;
#endif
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

    /// Records a give-up, unless this kernel has one already, and stops the core.
    [[gnu::cold, gnu::noinline]] void gave_up(uint32_t word, uint32_t code, uint32_t where,
                                              uint32_t slot, uint32_t sequence) const {
        GiveUp& record = control().give_ups[word < kStCompute ? word : kStCompute];
        if (record.code == kGaveNone) {
            record = {code, where, slot, sequence};
        }
        if (!stop()) {
            common().store_word(SUNFLECK_KM_CONTROL(stop), kEndGaveUp);
        }
    }

    /// Tests `ready` until it holds (kGaveNone), `limit` units have passed (kGaveLimit; 0 for no
    /// limit), or `grace` units have passed since the stop flag (kGaveStop). Records nothing. The
    /// CPU is parked between tests, until something on its core changes.
    template <class Ready>
    uint32_t poll(Ready&& ready, uint32_t limit, uint32_t grace = 0) const {
        return poll_for({"a condition that it polls"}, ready, limit, grace);
    }

    // The rest is for km:: itself.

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
        return survived(common().await_word(address, Until::kReached, value, wait_cycles(), what),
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
            stop() ? WaitEnd::kStopped
                   : common().await_word(address, Until::kReached, value,
                                         cycles_of(record_ == kStReader ? args().idle_limit : 0),
                                         {.text = "the next command", .is_idle = true});
        return survived(end, where);
    }

    /// The loop of the four CPUs that run the commands which the reader accepts. `serve` gets the
    /// number of commands so far.
    template <class Serve>
    FORCE_INLINE void follow(uint32_t cpu, uint32_t where, Serve&& serve) {
        const uint32_t started = SUNFLECK_KM_CONTROL(started) + 4 * cpu;
        common().store_word(started, 1);
        for (uint32_t taken = 1; await_command(SUNFLECK_KM_CONTROL(accepted), taken, where);
             ++taken) {
            command_ = control().ring[(taken - 1) % KM_RING_SLOTS];
            // The card can show a command half written. Here it lands whole, so this stays 0.
            control().torn_commands[cpu] += KM_LANDED(&command_) ? 0 : 1;
            common().store_word(started, taken + 1);
            if (handler(command_) == KM_HANDLER_EXIT) {
                return leave(kEndExit);
            }
            serve(taken);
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

/// A kernel on one of the two data-movement CPUs.
class Core : public detail::Role {
public:
#ifdef COMPILE_FOR_BRISC
    Core() : Role(kStReader) {}
#else
    Core() : Role(kStWriter) {}
#endif

    /// The NoC address of `address` in the L1 of core number `core`.
    FORCE_INLINE uint64_t core_noc(uint32_t core, uint32_t address) const {
        return sunfleck::device::core_address(core, address);
    }

    /// `poll` within the wait limit. False if it gave up.
    template <class Ready>
    bool wait(Ready&& ready, uint32_t where = kWhereData) const {
        const uint32_t code = poll(ready, args().wait_limit);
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
