// One processor of a modelled machine: a fiber with a clock of its own.
//
// A CPU runs until it waits or leaves the round's window, so within a window the CPUs of a core
// are not in lockstep. Two rules keep time exact all the same. What one CPU hands to another
// carries a time stamp, which the receiver passes to `advance_to` or gets through `wake`. What
// has no stamp, such as a word in memory, is changed or tested after `catch_up`.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "sim/backtrace.hpp"
#include "sim/clock.hpp"
#include "sim/fault.hpp"
#include "sim/fiber.hpp"

namespace sunfleck::debugger {
class Facts;
}

namespace sunfleck::sim {

class Core;

/// What a parked CPU waits for. The machine gives the numbers their meaning.
struct Wait {
    uint16_t kind = 0;
    uint32_t object = 0;
    uint32_t amount = 0;
};

/// How the CPUs of a core that are ahead of the machine's time take turns: see Core::run_ahead.
struct Turns {
    struct Terms {
        /// The machine's time.
        Cycles now = 0;
        /// A wait that ends by itself before this has to stay in step.
        Cycles safe_limit = 0;
        /// Sets the limits of the clock, for code that touches no shared memory.
        Cycles cycles_in_a_turn = 0;
    };

    bool are_taken = false;
    /// A bit for each CPU that can go on: in these turns, or only in the next ones.
    uint8_t able = 0;
    uint8_t paused = 0;
    Terms terms;
};

class Cpu : public Clock {
public:
    enum class State : uint8_t { kOff, kRunnable, kParked, kFinished };

    /// Adds a CPU to `core`, which must outlive it. `number` tells it from the machine's others.
    Cpu(Core& core, std::string name, size_t number = 0);
    Cpu(Core& core, std::string name, Stack stack);
    Cpu(const Cpu&) = delete;
    Cpu& operator=(const Cpu&) = delete;

    /// The CPU whose fiber is calling, or null. A fiber may move to another thread whenever it
    /// yields, so call this once and keep the result.
    static Cpu* current() { return static_cast<Cpu*>(running_); }

    Core& core() const { return core_; }
    const std::string& name() const { return name_; }
    State state() const { return state_; }
    const Wait& wait() const { return wait_; }
    const Stack& stack() const { return stack_; }

    // From outside the fiber.

    /// Runs `body` from `time` on. An earlier body is abandoned without unwinding, so frames that
    /// yield must own no resources. An exception that leaves `body` is a fault.
    void start(std::function<void()> body, Cycles time);
    /// Abandons the body.
    void halt();
    /// Lets a parked CPU go on at `time` at the latest. Does nothing to any other.
    void wake(Cycles time) {
        if (state_ != State::kParked) {
            return;
        }
        if (is_ahead_ || turns_.are_taken) {
            wake_ahead();
        } else {
            *ready_at_ = std::min(*ready_at_, std::max(now, time));
        }
    }
    /// Where the suspended fiber is. Only between rounds.
    Backtrace backtrace();
    /// For how long it has been running code that nobody else can observe.
    Cycles private_streak() const { return private_since_ == kNever ? 0 : now - private_since_; }
    /// Takes a runnable CPU to `time` without running it.
    void skip_to(Cycles time);
    /// Adds its stack, its clock and its wait.
    void describe_to_debugger(debugger::Facts& facts) const;

    // From inside the fiber.

    void spend(Cycles cycles) { advance_to(now + cycles); }
    void advance_to(Cycles time) {
        now = std::max(now, time);
        if (now >= call_limit) {
            yield();
        }
    }
    /// Returns once everything earlier on this core has happened.
    void catch_up();
    /// Sleeps until `wake` or until `until`. Callers test their condition again afterwards.
    void park(const Wait& wait, Cycles until = kNever);
    /// Like `park`, but also ends when `*word` no longer holds its present value.
    void park_on_word(const Wait& wait, const volatile uint32_t* word, Cycles until = kNever);
    /// Like `park`, but also ends when anything else happens on this core. It wakes nobody, so
    /// that two polling CPUs do not keep each other awake: call `Core::notify` before the first.
    void park_on_activity(const Wait& wait, Cycles until = kNever);
    /// While on, the CPU only looks, and its yields do not count as activity.
    void set_observing(bool on) { observing_ = on; }
    /// Lets others run until this CPU's time is inside the window again.
    void yield();
    /// The same, from code that has passed `private_limit`.
    void yield_from_private_code();

    // A CPU that is ahead runs only in Core::run_ahead, whatever its clock says. There `yield` lets
    // the others have their turn.

    bool is_ahead() const { return is_ahead_; }
    /// Returns in the next Core::run_ahead.
    void go_ahead();
    /// The same, for a CPU that is ahead already.
    void pause();
    /// Like `park`, for a CPU in step. If one that is ahead wakes it, it returns ahead too.
    void park_until_either(const Wait& wait, Cycles until);
    /// Sleeps until `fall_in_step`, or with `can_be_woken` until `wake`.
    void park_ahead(const Wait& wait, bool can_be_woken);
    /// From outside the fiber, for a CPU in `park_ahead`. It goes on at `time`.
    void fall_in_step(Cycles time);

    /// Stops this core for good, and leaves a Fault of that kind.
    [[noreturn, gnu::cold]] void stop_core(Fault::Kind kind = Fault::Kind::kStopped,
                                           uintptr_t address = 0);

private:
    friend class Core;
    friend class CrashGuard;
    friend ptrdiff_t running_clock_offset();

    static void enter(void* cpu);
    void suspend(bool changed_something);
    void switch_to(Cpu* next, Context& context);
    void pass_turn();
    void wake_ahead() {
        if (may_wake_ahead_ && *ready_at_ >= turns_.terms.safe_limit) {
            is_ahead_ = true;
            state_ = State::kRunnable;
            *ready_at_ = kNever;
            turns_.able |= bit_;
        } else if (may_wake_ahead_) {
            *ready_at_ = std::min(*ready_at_, std::max(now, turns_.terms.now));
        }
    }
    [[noreturn]] void abandon_core();
    void put_off_fault();

    [[gnu::tls_model("initial-exec")]] static inline thread_local Clock* running_ = nullptr;

    Core& core_;
    Turns& turns_;
    Cycles* ready_at_;
    Context context_;
    State state_ = State::kOff;
    uint8_t bit_;
    bool observing_ = false;
    bool is_ahead_ = false;
    bool may_wake_ahead_ = false;
    Wait wait_;
    Backtrace* wanted_backtrace_ = nullptr;
    Cycles private_since_ = kNever;
    Stack stack_;
    std::function<void()> body_;
    std::string name_;
    /// Made beforehand, because a signal handler may not allocate.
    const std::unique_ptr<Fault> put_off_fault_ = std::make_unique<Fault>();
};

}  // namespace sunfleck::sim
