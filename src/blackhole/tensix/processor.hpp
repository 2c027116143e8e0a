// One of a core's five RISC-V CPUs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "blackhole/chip/core_image.hpp"
#include "blackhole/tensix/transfer_ledger.hpp"
#include "sim/cpu.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

class Tape;
class Tensix;

/// The meaning of engine::Wait::kind. `object` and `amount` are given for each.
enum WaitKind : uint16_t {
    kWaitPages = 1,  ///< Buffer, pages.
    kWaitSpace,      ///< Buffer, pages.
    kWaitBarrier,    ///< The barrier's flags, tag.
    kWaitNetwork,    ///< Too many transfers are outstanding.
    kWaitWord,       ///< Address; `label` says more.
    kWaitLabelled,   ///< `label` says it all.
    kWaitMailbox,
    kWaitSpin,
    kWaitForever,
};

/// A rule that was broken without stopping the run.
struct Warning {
    const char* rule;
    std::string message;
    const char* fix;
    unsigned core;
    Role role;
    Cycles time;
    engine::Backtrace backtrace;
    /// The other call involved, if any.
    uintptr_t other_site = 0;
    Role other_role = Role::kReader;
};

/// A line being printed, and the stream's settings.
struct PrintState {
    std::string line;
    int width = 0;
    int precision = 6;
    int base = 10;
    bool fixed = false;
};

/// A condition that a CPU is testing again and again.
struct Polling {
    Cycles since = kNever;
    uint64_t changes_seen = 0;
    /// When it may come true although nothing happens.
    Cycles retry_at = kNever;
    bool read_clock = false;
};

class Processor : public engine::Cpu {
public:
    Processor(Tensix& core, Role cpu_role);

    /// The first line of every call from a kernel: the calling CPU, with `site` set.
    [[gnu::always_inline]] static Processor& enter() {
        auto& cpu = *static_cast<Processor*>(current());
        cpu.site = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1;
        return cpu;
    }

    /// Forgets the last program.
    void reset();

    /// After the kernel has returned.
    void finish();

    /// When what this CPU has issued so far takes effect: after its unit's work.
    Cycles effect_time() const { return std::max(now, unit_done); }

    // As engine::Cpu's, and a profile sees them.
    void park(const engine::Wait& wait, Cycles until = kNever) {
        sleep_with(wait, [&] { Cpu::park(wait, until); });
    }
    void park_on_word(const engine::Wait& wait, const volatile uint32_t* word, Cycles until) {
        sleep_with(wait, [&] { Cpu::park_on_word(wait, word, until); });
    }
    void park_on_activity(const engine::Wait& wait, Cycles until = kNever) {
        sleep_with(wait, [&] { Cpu::park_on_activity(wait, until); });
    }

    /// Tells a profile that this CPU is about to wait up to a time stamp. It moves no clock.
    void note_wait(Cycles stamp, const engine::Wait& wait, const char* what = nullptr) {
        if (tape != nullptr) [[unlikely]] {
            record_wait(wait, what, now, stamp);
        }
    }
    void note_wait(Cycles stamp, const char* what) { note_wait(stamp, {kWaitLabelled}, what); }

    /// Parks until `ready()`, which others make true and then call `wake`. `limit` is as in
    /// device::kUntimed. `park_once(until)` does the parking.
    template <class Ready, class Park>
    device::WaitEnd await(uint64_t limit, Ready ready, Park park_once) {
        const Cycles until =
            limit == device::kUntimed || limit > kNever - now ? kNever : now + limit;
        for (bool has_parked = false; !ready(); has_parked = true) {
            if (limit != device::kUntimed && stop_requested()) {
                if (has_parked) {
                    note_stop();
                }
                return device::WaitEnd::kStopped;
            }
            if (now >= until) {
                if (!label.may_expire) {
                    note_give_up("waiting for " + wait_text());
                }
                return device::WaitEnd::kLimit;
            }
            interruptible = limit != device::kUntimed;
            park_once(until);
            interruptible = false;
        }
        return device::WaitEnd::kReady;
    }

    /// Parks, with no limit, until `ready()`. A report of a hang says "waits for `what`".
    template <class Ready>
    void await(const device::WaitLabel& what, Ready ready) {
        while (!ready()) {
            label = what;
            park({kWaitLabelled});
        }
    }

    /// `reason` goes on from "gave up".
    [[gnu::cold]] void note_give_up(std::string reason);

    /// What it is parked for: "2 pages in buffer 16".
    std::string wait_text() const;

    /// Reports once for each call site. `other` is an earlier call that is part of the mistake.
    struct Call {
        uintptr_t site = 0;
        Role role = Role::kReader;
    };
    [[gnu::cold, gnu::format(printf, 5, 6)]] void warn(const char* rule, Call other,
                                                       const char* fix, const char* format, ...);

    /// Adds to the line being printed; a newline sends it to the host.
    void print(std::string_view text);

    Tensix& tensix;
    const Role role;
    bool interruptible = false;
    /// Inside the kernel's latest call.
    uintptr_t site = 0;
    /// When the unpacker, matrix unit or packer that this CPU drives has done all it was given.
    Cycles unit_done = 0;
    Tape* tape = nullptr;     ///< Null unless the run is profiled.
    uint64_t operations = 0;  ///< The arithmetic that its unit has done.
    device::WaitLabel label{};
    bool label_is_for_space = false;  ///< It says why the CPU waits for free pages.
    device::CpuView own_view{};
    TransferLedger transfers;

    /// Why it first gave up, unless it was idle.
    struct GiveUp {
        std::string text;
        engine::Backtrace backtrace;
    };
    std::unique_ptr<GiveUp> give_up;
    /// The latest turn of a spin loop.
    uintptr_t spin_site = 0;
    Cycles spin_time = 0;
    Polling polling;
    /// The kernel's code and globals.
    uintptr_t image_start = 0;
    size_t image_bytes = 0;
    const char* waypoint = nullptr;
    PrintState printing;

private:
    template <class Park>
    void sleep_with(const engine::Wait& wait, Park park_once) {
        const Cycles start = now;
        park_once();
        if (tape != nullptr) [[unlikely]] {
            record_wait(wait, nullptr, start, now);
        }
    }
    void record_wait(const engine::Wait& wait, const char* what, Cycles start, Cycles end);
    bool stop_requested() const;
    /// Another kernel's limit may come first, although this wait is the cause.
    [[gnu::cold]] void note_stop();

    std::vector<std::pair<const char*, uintptr_t>> warned_;
};

/// The label's text with its numbers in place.
std::string text_of(const device::WaitLabel& label);

}  // namespace sunfleck::blackhole
