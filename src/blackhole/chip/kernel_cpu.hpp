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
#include <string_view>
#include <vector>

#include "base/settings.hpp"
#include "blackhole/chip/address_space.hpp"
#include "blackhole/chip/kernel_output.hpp"
#include "blackhole/chip/observer.hpp"
#include "blackhole/chip/poll_watch.hpp"
#include "blackhole/chip/tape.hpp"
#include "blackhole/chip/waits.hpp"
#include "report/rules.hpp"
#include "sim/core.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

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
        /// The number by which reports name a Tensix tile.
        uint16_t rank = 0;
    };

    /// `name` is for printed lines and profiles, and `title` for reports; both are literals.
    /// `number` tells it from its tile's other CPUs.
    KernelCpu(const Home& home, const char* name, const char* title, unsigned number);
    virtual ~KernelCpu();

    /// The CPU whose kernel is calling.
    [[gnu::always_inline]] static KernelCpu& running() {
        return *static_cast<KernelCpu*>(current());
    }
    /// The first line of every call from a kernel: the same, in step, and with `site` set.
    [[gnu::always_inline]] static KernelCpu& enter() {
        KernelCpu& cpu = enter_ahead();
        if (cpu.is_in_batch_) [[unlikely]] {
            cpu.end_batch();
        }
        if (cpu.is_in_free_zone()) [[unlikely]] {
            cpu.keep_a_cycle();
        }
        cpu.settle();
        return cpu;
    }
    /// For a call that may run ahead of the card's time. It must leave all time to `take_step` and
    /// `spend`, wait only in `await`, and `settle` before anything else that depends on the time.
    [[gnu::always_inline]] static KernelCpu& enter_ahead() {
        KernelCpu& cpu = running();

        cpu.site_ = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1;
        cpu.check_stack();
        if (cpu.is_in_free_zone()) [[unlikely]] {
            cpu.waive_time();
        }
        return cpu;
    }
    /// `site` is for a check that is no call of the kernel's.
    [[gnu::always_inline]] void check_stack(uintptr_t site = 0) {
        if (std::byte mark; &mark < stack_limit_) [[unlikely]] {
            judge_stack(reinterpret_cast<uintptr_t>(&mark), site);
        }
    }

    // From the host.

    struct Start {
        Cycles time;
        const Observers& observers;
        /// Changes only between rounds. Null if the CPU never runs ahead.
        const bool* may_go_ahead;
        /// Its tile's.
        Stamp* stamps = nullptr;
        /// See CoreImage. They must outlive the load.
        std::span<const report::Rule> excused{};
        /// See Change. Likewise.
        std::string_view free_zone{};
    };
    /// Runs the kernel from then on. The CPU must be unloaded.
    void load(KernelCode code, const Start& start);
    /// Abandons the kernel, and forgets all about it.
    void unload();

    TileId tile() const { return tile_; }
    TileKind kind() const { return kind_; }
    /// Among its tile's CPUs.
    unsigned number() const { return number_; }
    unsigned rank() const { return rare_->rank; }
    const char* title() const { return rare_->title; }
    const KernelOutput& output() const { return rare_->output; }
    const KernelCode& code() const { return rare_->code; }
    /// The device's. Each read parses a text, so keep what a frequent call needs.
    const settings::Values& settings() const { return rare_->settings; }
    const report::Severities& severities() const { return rare_->severities; }
    uintptr_t code_start() const { return code_start_; }
    /// Its kernel's, or that of the overlay which it is in.
    const jit::MeteredLibrary& running_library() const { return *library_; }
    /// Inside the kernel's latest call.
    uintptr_t site() const { return site_; }

    // What a kernel's pointers point to. Each of these fails unless the core has all those bytes.

    char* bytes_at(uintptr_t pointer, size_t bytes);
    size_t room_at(uintptr_t pointer) const { return rare_->addresses.room_at(pointer); }
    /// Without its final zero, and at most `most` letters.
    std::string_view string_at(uintptr_t pointer, size_t most = SIZE_MAX);
    /// Of an object that our own headers pass, on the stack or among the constants.
    template <class Object>
    const Object& object_at(const Object* pointer) const {
        return *reinterpret_cast<const Object*>(
            window_ + static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer)));
    }
    /// A text that stays as it is while the kernel is loaded. Null stays null.
    [[gnu::always_inline]] const char* lasting(const char* text) {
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

    // Time.

    Cycles loaded_at() const { return rare_->loaded_at; }
    const Effort& effort() const { return effort_; }
    /// When what it has issued so far takes effect: after its unit's work.
    Cycles effect_time() const { return std::max(now, effort_.unit_done); }
    /// The time since the load in which it, or its unit, has not been waiting.
    Cycles busy_cycles() const { return effect_time() - effort_.not_busy; }

    /// Call it before the step's hand-over shows, since other CPUs may run first. `wait` and `what`
    /// tell observers what its stamps stand for. Returns the time of the stamps that it gives,
    /// which means nothing if the CPU is ahead.
    [[gnu::always_inline]] Cycles take_step(Step step, const sim::Wait& wait = {kWaitLabelled},
                                            const char* what = nullptr) {
        step.amount &= step.is_work() ? charged_bits_ : kAllBits;
        Stamp* const stamps = stamps_ + step.stamp;
        for (uint32_t index = 0; index < step.takes(); ++index) {
            if (!is_ahead() && !stamps[index].is_known()) [[unlikely]] {
                go_ahead();
            }
        }
        if (is_ahead()) {
            record(step, step.takes() != 0 ? stamps->given : 0);
            for (Stamp& stamp : std::span(stamps, step.gives())) {
                ++stamp.given;
            }
            return now;
        }
        const Cycles ready = Effort::ready_at(step, stamps_);
        if (step.takes() != 0) {
            tell(&Observer::waited, wait, what, effect_time(), ready);
        }
        const Cycles time = effort_.perform(step, ready, now);
        for (Stamp& stamp : std::span(stamps, step.gives())) {
            stamp.time = time;
            stamp.timed = ++stamp.given;
        }
        return time;
    }
    /// As sim::Cpu's. If it is ahead, the time also fills its tape, so that a loop of calls that
    /// take no step still ends its turn.
    [[gnu::always_inline]] void spend(Cycles cycles) {
        now = std::max(now, now + cycles);
        if (now >= call_limit) {
            yield_from_call();
        }
    }
    /// Gives its unit a job, and goes on when that starts.
    [[gnu::always_inline]] void work(uint32_t cycles) {
        take_step({.kind = Step::Kind::kWork, .amount = cycles});
        spend(0);
    }

    // Running ahead of the card's time: see blackhole/run_ahead.hpp.

    /// Returns in step.
    [[gnu::always_inline]] void settle() {
        streak_ = 0;
        if (is_ahead()) [[unlikely]] {
            wait_for_replay();
        }
    }
    /// In step, it has passed a barrier. After a few with no `settle` between, it goes ahead.
    void note_streaming();
    Tape& tape() { return tape_; }
    /// So many calls of `record` will then not pause, if the clock moves little between them.
    [[gnu::always_inline]] void make_room_on_tape(uint32_t steps) {
        if (tape_.pause_at - tape_.written < steps ||
            now - tape_.marked_at > Tape::kMostCyclesBefore) [[unlikely]] {
            wait_for_room(steps);
        }
    }
    [[gnu::always_inline]] void record(const Step& step, uint16_t given = 0) {
        SUNFLECK_DEBUG_ASSERT_THAT(std::max(step.stamp, step.amount), <=, Tape::kLargestField);
        make_room_on_tape(1);
        tape_[tape_.written++] = {(now - std::exchange(tape_.marked_at, now)) & charged_bits_,
                                  static_cast<uint8_t>(step.kind),
                                  given,
                                  step.extra,
                                  step.stamp,
                                  step.kind == Step::Kind::kTake ? given : step.amount};
    }
    /// From the replay, whose time for the CPU's last step this is.
    void fall_in_step(Cycles time, const Effort& effort);

    // For `sunfleck profile --what-if`: see Change.

    /// Opens a profiler's zone, or with null closes the innermost.
    void enter_zone(const char* name);
    /// Whether it has put off a barrier, which it has to pass before most other calls.
    bool is_in_batch() const { return is_in_batch_; }
    void set_in_batch(bool is_in_batch) { is_in_batch_ = is_in_batch; }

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
    /// For what another CPU of the core hands over. Either of them may be ahead.
    void park_for_sibling(const sim::Wait& wait, Cycles until = kNever);

    /// Parks until `ready()`, which others make true and then call `wake`. `park_once(until)` does
    /// the parking.
    template <class Ready, class Park>
    device::WaitEnd await(const WaitLimit& wait_limit, Ready ready, Park park_once) {
        const auto [cycles, cancel_word] = wait_limit;
        Cycles until = kNever;
        for (bool has_parked = false; !ready(); has_parked = true) {
            if (is_ahead()) {
                park_once(kNever);
                continue;
            }
            if (until == kNever && cycles != device::kUntimed && cycles <= kNever - now) {
                until = now + cycles;
            }
            if (cancel_word != nullptr && *cancel_word != 0) {
                if (has_parked) {
                    note_cancellation();
                }
                return device::WaitEnd::kStopped;
            }
            if (cancel_word != nullptr && is_aborted()) {
                rare_->task.has_left_a_wait = true;
                return device::WaitEnd::kAborted;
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
            park_for_sibling({kWaitLabelled});
        }
    }

    void wake_if_cancelled(Cycles time) {
        if (cancel_word_ != nullptr && (*cancel_word_ != 0 || is_aborted())) {
            wake(time);
        }
    }
    bool wait_is_timed() const { return cancel_word_ != nullptr; }

    /// Its latest: see device::RuntimeCalls.
    struct Task {
        uint32_t number = 0;
        /// Null once it has ended.
        const volatile uint32_t* abort_word = nullptr;
        bool has_left_a_wait = false;
    };
    Task& task() { return rare_->task; }
    const Task& task() const { return rare_->task; }
    bool is_aborted() const {
        return rare_->task.abort_word != nullptr && *rare_->task.abort_word == rare_->task.number;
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
    bool is_polling() const { return polling_.since != kNever; }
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
    void forget_give_up() { rare_->give_up.reset(); }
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

    /// In a signal handler, after a division by zero. False if the kernel may not go on.
    bool pass_division(ucontext_t& context);

protected:
    /// What its fiber does. False if the kernel has no entry point.
    virtual bool run(bool (*main)()) { return main(); }
    /// Returns the one before.
    const jit::MeteredLibrary* enter_library(const jit::MeteredLibrary* library) {
        return std::exchange(library_, library);
    }
    AddressSpace& addresses() const { return rare_->addresses; }
    /// After `load`: on the card, its globals and its stack share so many bytes.
    void limit_stack(uint32_t private_bytes);
    /// The kernel has returned.
    virtual void finish() {}
    virtual void opening_tape() {}
    /// Does nothing outside a batch.
    virtual void end_batch() {}
    const Observers& observers() const { return observers_; }

private:
    static constexpr uint32_t kAllBits = ~uint32_t{0};
    static constexpr uint16_t kLeastPatience = 2;
    static constexpr size_t kStackForCalls = 32 << 10;
    /// The host's frames have wider words than the card's, and the frame of our call is among them.
    static constexpr size_t kStackAllowance = 1 << 10;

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
        uint16_t rank;
        KernelCode code{};
        Cycles loaded_at = 0;
        uint32_t private_bytes = 0;
        /// On the stack, the kernel's own frames lie below this.
        const std::byte* kernel_frames = nullptr;
        PrintState printing{};
        const char* waypoint = nullptr;
        std::span<const report::Rule> excused{};
        std::string_view free_zone{};
        /// Zones that are open, from the free one inwards.
        int free_zone_depth = 0;
        Cycles busy_before_free_zone = 0;
        uintptr_t zero_divisor_at = 0;
        std::optional<GiveUp> give_up{};
        Task task{};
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
        start = effort_.count_wait(start, end);
        tell(&Observer::waited, wait, what, start, end);
    }
    bool is_in_free_zone() const { return charged_bits_ == 0; }
    // These three are for a CPU that is.
    [[gnu::cold]] void waive_time();
    [[gnu::cold]] void keep_a_cycle();
    /// For metered code that has reached its limit. True if it may go on after all.
    [[gnu::cold]] bool waives_limit(bool is_private);
    void yield_from_call();
    void open_tape();
    void go_ahead();
    void wait_for_room(uint32_t steps);
    void wait_for_replay();
    static void run_kernel(bool (*main)());
    [[gnu::cold]] const char* lasting_copy(const char* text);
    [[gnu::cold]] void judge_stack(uintptr_t deepest, uintptr_t site);
    [[gnu::cold]] void note_cancellation();
    [[gnu::cold]] void note_expiry();
    UnlocatedFinding describe(report::Rule rule, const Detail& detail, std::string message) const;
    [[gnu::cold]] void report_formatted(report::Rule rule, const Detail& detail,
                                        fmt::string_view format, fmt::format_args values);
    [[noreturn, gnu::cold]] void fail_formatted(report::Rule rule, const Detail& detail,
                                                fmt::string_view format, fmt::format_args values);

    uintptr_t site_ = 0;
    const std::byte* stack_limit_ = nullptr;
    /// A mask for cycles: none of them count in a free zone.
    uint32_t charged_bits_ = kAllBits;
    bool is_in_batch_ = false;
    std::byte* const window_;
    const jit::MeteredLibrary* library_ = nullptr;
    uintptr_t code_start_ = 0;
    Effort effort_;
    Stamp* stamps_ = nullptr;
    Tape tape_;
    const bool* may_go_ahead_ = nullptr;
    /// Barriers since it last had to be in step, and how many of them it takes to go ahead.
    uint16_t streak_ = 0;
    uint16_t patience_ = kLeastPatience;
    uint32_t opened_at_position_ = 0;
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
    const uint8_t number_;
    const std::unique_ptr<Rare> rare_;
};

}  // namespace sunfleck::blackhole
