// A CPU of any tile that runs a user's kernel: where it is in that kernel, what it waits for, what
// it prints, and the rules that it breaks.
//
// Its fiber is abandoned without unwinding when its tile fails or is halted. So a frame that may
// wait or fail must own no memory, and what does own memory lives here.
#pragma once

#include <fmt/base.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "blackhole/chip/address_space.hpp"
#include "blackhole/chip/kernel_output.hpp"
#include "blackhole/chip/observer.hpp"
#include "blackhole/chip/poll_watch.hpp"
#include "report/rules.hpp"
#include "sim/core.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

/// The meaning of sim::Wait::kind. `object` and `amount` are given for each.
enum WaitKind : uint16_t {
    kWaitPages = 1,  ///< Buffer, pages.
    kWaitSpace,      ///< Buffer, pages.
    kWaitBarrier,    ///< The barrier's flags, tag.
    kWaitNetwork,    ///< Too many transfers are outstanding.
    kWaitWord,       ///< Address; the label says more.
    kWaitLabelled,   ///< The label says it all.
    kWaitMailbox,
    kWaitSpin,
    kWaitForever,
};

/// What ends a wait whose condition does not come true.
struct WaitLimit {
    uint64_t cycles = device::kUntimed;
    /// The wait also ends once this word is not 0. Its tile must then call `wake_if_cancelled`.
    const volatile uint32_t* cancel_word = nullptr;
};

/// The line that a CPU is printing, and the settings of its DPRINT stream.
struct PrintState {
    std::string line;
    std::string scratch;  ///< For printf.
    int width = 0;
    int precision = 6;
    int base = 10;
    bool fixed = false;
};

/// A loaded kernel. Copies share the library, and keep it loaded.
struct KernelCode {
    std::shared_ptr<const jit::MeteredLibrary> library;
    jit::Binary binary;
};

class KernelCpu : public sim::Cpu {
public:
    /// What the CPUs of a tile share. All of it must outlive them.
    struct Home {
        sim::Core& core;
        TileId tile;
        TileKind kind;
        AddressSpace& addresses;
        KernelOutput& output;
        const report::Severities& severities;
        const settings::Values& settings;
    };

    /// `name` is for printed lines and profiles, and `title` for reports; both are literals.
    /// `number` tells it from its tile's other CPUs.
    KernelCpu(const Home& home, const char* name, const char* title, unsigned number);
    virtual ~KernelCpu();

    /// The CPU whose kernel is calling.
    [[gnu::always_inline]] static KernelCpu& running() {
        return *static_cast<KernelCpu*>(current());
    }
    /// The first line of every call from a kernel: the same, with `site` set.
    [[gnu::always_inline]] static KernelCpu& enter() {
        KernelCpu& cpu = running();
        std::byte mark;
        cpu.site_ = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1;
        // Our own code must not overflow the stack: it might hold the heap's lock just then.
        if (&mark < cpu.stack().bottom() + kStackForCalls) [[unlikely]] {
            cpu.stop_core(sim::Fault::Kind::kStackOverflow);
        }
        return cpu;
    }

    // From the host.

    /// Runs the kernel from `time` on. The CPU must be unloaded.
    void load(KernelCode code, const Observers& observers, Cycles time);
    /// Abandons the kernel, and forgets all about it.
    void unload();

    TileId tile() const { return tile_; }
    TileKind kind() const { return kind_; }
    const char* title() const { return rare_->title; }
    const KernelCode& code() const { return rare_->code; }
    /// The device's. Each read parses a text, so keep what a frequent call needs.
    const settings::Values& settings() const { return rare_->settings; }
    uintptr_t code_start() const { return code_start_; }
    /// Inside the kernel's latest call.
    uintptr_t site() const { return site_; }

    // What a kernel's pointers point to. Each of these fails unless the core has all those bytes.

    char* bytes_at(uintptr_t pointer, size_t bytes);
    /// Without its final zero, and at most `most` letters.
    std::string_view string_at(uintptr_t pointer, size_t most = SIZE_MAX);
    /// Of an object that our own headers pass, on the stack or among the constants.
    template <class Object>
    const Object& object_at(const Object* pointer) const {
        return *reinterpret_cast<const Object*>(
            window_ + static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer)));
    }
    /// A text that stays as it is while the kernel is loaded. Null stays null.
    const char* lasting(const char* text) {
        const char* literal = library_->constant_at(reinterpret_cast<uintptr_t>(text));
        return literal != nullptr || text == nullptr ? literal : lasting_copy(text);
    }
    device::WaitLabel label_at(const device::WaitLabel* pointer) {
        device::WaitLabel what = object_at(pointer);
        what.text = lasting(what.text);
        return what;
    }

    /// Tells the observers of an event of this CPU.
    template <class... Parameters, class... Arguments>
    [[gnu::always_inline]] void tell(void (Observer::*event)(KernelCpu&, Parameters...),
                                     Arguments&&... arguments) {
        observers_.tell(event, *this, arguments...);
    }

    // Time. A CPU may drive a unit, such as the packer, which works on while the CPU goes ahead.

    Cycles loaded_at() const { return rare_->loaded_at; }
    /// When what it has issued so far takes effect: after its unit's work.
    Cycles effect_time() const { return std::max(now, unit_done_); }
    Cycles unit_done() const { return unit_done_; }
    /// Gives the unit a job that cannot start before `earliest`, and returns when it starts.
    Cycles book_unit(Cycles cycles, Cycles earliest = 0) {
        const Cycles start = std::max(effect_time(), earliest);
        unit_done_ = start + cycles;
        return start;
    }
    /// The time since the load in which it, or its unit, has not been waiting.
    Cycles busy_cycles() const { return effect_time() - not_busy_; }

    // Waiting. The first three are as sim::Cpu's, and observers hear of them.

    void park(const sim::Wait& wait, Cycles until = kNever) {
        sleep_with(wait, [&] { Cpu::park(wait, until); });
    }
    void park_on_word(const sim::Wait& wait, const volatile uint32_t* word, Cycles until) {
        sleep_with(wait, [&] { Cpu::park_on_word(wait, word, until); });
    }
    void park_on_activity(const sim::Wait& wait, Cycles until = kNever) {
        sleep_with(wait, [&] { Cpu::park_on_activity(wait, until); });
    }

    /// Says that it is about to wait up to a time stamp. This moves no clock.
    void note_wait(Cycles stamp, const sim::Wait& wait, const char* what = nullptr) {
        count_wait(wait, what, now, stamp);
    }
    void note_wait(Cycles stamp, const char* what) { note_wait(stamp, {kWaitLabelled}, what); }

    /// Parks until `ready()`, which others make true and then call `wake`. `park_once(until)` does
    /// the parking.
    template <class Ready, class Park>
    device::WaitEnd await(const WaitLimit& wait_limit, Ready ready, Park park_once) {
        const auto [cycles, cancel_word] = wait_limit;
        const Cycles until =
            cycles == device::kUntimed || cycles > kNever - now ? kNever : now + cycles;
        for (bool has_parked = false; !ready(); has_parked = true) {
            if (cancel_word != nullptr && *cancel_word != 0) {
                if (has_parked) {
                    note_cancellation();
                }
                return device::WaitEnd::kStopped;
            }
            if (now >= until) {
                note_expiry();
                return device::WaitEnd::kLimit;
            }
            cancel_word_ = cancel_word;
            park_once(until);
            cancel_word_ = nullptr;
        }
        return device::WaitEnd::kReady;
    }

    /// Parks, with no limit, until `ready()`. A report of a hang says "waits for `what`".
    template <class Ready>
    void await(const device::WaitLabel& what, Ready ready) {
        while (!ready()) {
            label_ = what;
            park({kWaitLabelled});
        }
    }

    void wake_if_cancelled(Cycles time) {
        if (cancel_word_ != nullptr && *cancel_word_ != 0) {
            wake(time);
        }
    }

    /// What the next wait of the kind kWaitWord or kWaitLabelled is for.
    void set_label(const device::WaitLabel& label) { label_ = label; }
    const device::WaitLabel& label() const { return label_; }
    /// Whether its latest wait is one for more work, after it has done its part.
    bool wait_is_idle() const { return wait_has_label() && label_.is_idle; }
    bool wait_has_label() const { return wait().kind == kWaitWord || wait().kind == kWaitLabelled; }
    /// What it is parked for: "2 pages in buffer 16".
    virtual std::string wait_text() const;

    // Polling: see device::CommonCalls::await_activity and jit::MeterHooks::spin.

    void await_activity(Cycles until, const device::WaitLabel& what);
    void end_polling();
    /// The condition that it polls may come true at this time, although nothing happens.
    void poll_again_at(Cycles time) { polling_.retry_at = std::min(polling_.retry_at, time); }
    Cycles read_clock() {
        polling_.read_clock = true;
        return now += costs::kClockRead;
    }
    /// A loop at `loop_site` that only loads and compares begins a turn of this many cycles.
    void spin(uintptr_t loop_site, unsigned cycles);
    uintptr_t spin_site() const { return spin_site_; }
    /// See jit::MeterHooks. The second is for all other blocks.
    void yield_from_looking(const std::byte* state, bool is_private);
    void yield_from_acting(bool is_private);

    // What a report of a hang says of it.

    struct GiveUp {
        std::string text;  ///< Goes on from "gave up".
        sim::Backtrace backtrace;
    };
    /// Only the first counts.
    [[gnu::cold]] void note_give_up(std::string reason);
    const GiveUp* give_up() const { return rare_->give_up ? &*rare_->give_up : nullptr; }
    void set_waypoint(const char* text) { rare_->waypoint = text; }
    const char* waypoint() const { return rare_->waypoint; }

    // Printing.

    /// Adds to the line being printed; a newline sends it to the host.
    void print(std::string_view text);
    PrintState& printing() { return rare_->printing; }

    // Rules.

    /// What a finding says beside its message.
    struct Detail {
        /// If there is a better one than the rule's.
        const char* fix = "";
        /// An earlier call that is part of the mistake, if `earlier_site` is not 0.
        const KernelCpu* earlier_cpu = nullptr;
        uintptr_t earlier_site = 0;
        /// The call that broke the rule, if it is not the present one.
        uintptr_t site = 0;
    };

    /// For a broken rule after which the kernel could go on. It stops the tile if the rule's
    /// severity is error, and otherwise warns, once for each call site, or does nothing.
    template <class... Values>
    void report(report::Rule rule, const Detail& detail, fmt::format_string<Values...> format,
                Values&&... values) {
        report_formatted(rule, detail, format.get(), fmt::make_format_args(values...));
    }
    /// For one after which it cannot. Stops the tile, whatever the rule's severity.
    template <class... Values>
    [[noreturn]] void fail(report::Rule rule, fmt::format_string<Values...> format,
                           Values&&... values) {
        fail_formatted(rule, {}, format.get(), fmt::make_format_args(values...));
    }

protected:
    /// The kernel has returned.
    virtual void finish() {}
    const Observers& observers() const { return observers_; }

private:
    static constexpr size_t kStackForCalls = 32 << 10;

    /// A condition that it is testing again and again.
    struct Polling {
        Cycles since = kNever;
        uint64_t changes_seen = 0;
        Cycles retry_at = kNever;
        bool read_clock = false;
    };

    /// What few calls need. Kept apart, it is not fetched for each step of the tile.
    struct Rare {
        const char* name;
        const char* title;
        AddressSpace& addresses;
        KernelOutput& output;
        const report::Severities& severities;
        const settings::Values& settings;
        KernelCode code{};
        Cycles loaded_at = 0;
        PrintState printing{};
        const char* waypoint = nullptr;
        std::optional<GiveUp> give_up{};
        std::vector<std::pair<report::Rule, uintptr_t>> warned{};
        std::set<std::string, std::less<>> texts{};
    };

    template <class Park>
    void sleep_with(const sim::Wait& wait, Park park_once) {
        const Cycles start = now;
        park_once();
        count_wait(wait, nullptr, start, now);
    }
    void count_wait(const sim::Wait& wait, const char* what, Cycles start, Cycles end) {
        start = std::max(start, unit_done_);
        not_busy_ += std::max(start, end) - start;
        tell(&Observer::waited, wait, what, start, end);
    }
    static void run_kernel(bool (*main)());
    [[gnu::cold]] const char* lasting_copy(const char* text);
    [[gnu::cold]] void note_cancellation();
    [[gnu::cold]] void note_expiry();
    UnlocatedFinding describe(report::Rule rule, const Detail& detail, std::string message) const;
    [[gnu::cold]] void report_formatted(report::Rule rule, const Detail& detail,
                                        fmt::string_view format, fmt::format_args values);
    [[noreturn, gnu::cold]] void fail_formatted(report::Rule rule, const Detail& detail,
                                                fmt::string_view format, fmt::format_args values);

    uintptr_t site_ = 0;
    std::byte* const window_;
    const jit::MeteredLibrary* library_ = nullptr;
    uintptr_t code_start_ = 0;
    Cycles unit_done_ = 0;
    /// The time of the load, and all waits since.
    Cycles not_busy_ = 0;
    /// Of the wait that it is parked in.
    const volatile uint32_t* cancel_word_ = nullptr;
    Observers observers_;
    device::WaitLabel label_{};
    Polling polling_;
    /// The latest turn of a spin loop.
    uintptr_t spin_site_ = 0;
    Cycles spin_time_ = 0;
    PollWatch poll_watch_;
    const TileId tile_;
    const TileKind kind_;
    const std::unique_ptr<Rare> rare_;
};

/// The label's text with its numbers in place.
std::string text_of(const device::WaitLabel& label);

}  // namespace sunfleck::blackhole
