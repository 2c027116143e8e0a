// A group of CPUs that share memory. One worker at a time runs a core, so nothing inside it needs
// a lock, and nothing inside it may touch another core.
#pragma once

#include <ucontext.h>

#include <array>
#include <optional>

#include "sim/cpu.hpp"
#include "sim/fault.hpp"
#include "sim/window.hpp"

namespace sunfleck::sim {

class Core {
public:
    static constexpr size_t kMaxCpus = 8;
    /// How far private code may run ahead of the window before it yields.
    static constexpr Cycles kPrivateQuantum = 1 << 17;

    Core() { ready_at_.fill(kNever); }
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    virtual ~Core() = default;

    /// Runs the CPUs and events that are due before `end`, earliest first, on the calling thread.
    /// Returns `next_time()`.
    Cycles run_until(Cycles end);
    /// Runs one CPU that is in private code, alone, until it leaves it or reaches `end`.
    void run_private_code(Cpu& cpu, Cycles end);

    /// Runs the CPUs that are ahead of the machine's time, in turn, until each is parked or paused.
    void run_ahead(const Turns::Terms& terms);
    bool can_run_ahead() const { return !faulted_ && (turns_.able | turns_.paused) != 0; }

    /// When this core next has something to do; kNever if it depends on the outside.
    Cycles next_time() const;
    const Fault* fault() const { return faulted_ ? &*fault_ : nullptr; }
    /// Halts every CPU and forgets a fault.
    void halt();

    size_t count_in(Cpu::State state) const {
        return std::count_if(cpus_.begin(), cpus_.begin() + cpu_count_,
                             [&](const Cpu* cpu) { return cpu->state() == state; });
    }
    /// Whether every CPU that was started has returned.
    bool has_finished() const {
        return count_in(Cpu::State::kRunnable) + count_in(Cpu::State::kParked) == 0;
    }

    size_t cpu_count() const { return cpu_count_; }
    Cpu& cpu_at(size_t index) const { return *cpus_[index]; }

    /// Tells CPUs parked on a word or on activity that something changed at `time`. The core
    /// does this itself whenever a CPU yields; call it for exact timing.
    void notify(Cycles time) {
        ++changes_;
        if ((word_watchers_ | activity_watchers_) != 0) {
            wake_watchers(time, word_watchers_);
        }
    }

    /// Counts the calls of `notify`.
    uint64_t changes() const { return changes_; }

protected:
    struct Changed {
        const std::byte* first = nullptr;
        size_t bytes = 0;

        bool touches(const volatile uint32_t* word) const {
            return reinterpret_cast<uintptr_t>(word) + 3 - reinterpret_cast<uintptr_t>(first) <
                   bytes + 3;
        }
    };

    /// Handles the event that is due at `event_at_`, and sets `event_at_` to the next one's time.
    /// Returns the memory that it has changed. It may run on any of the core's stacks.
    virtual Changed handle_event() { return {}; }
    /// A CPU is about to run. The other cores have pushed this one out of the host's cache, and
    /// asking for its state all at once overlaps misses that it would otherwise take one by one.
    /// `likely` has a bit for each CPU that may run.
    virtual void prefetch_state(unsigned /*likely*/) const {}
    /// From one of its CPUs: the present `run_until` ends at `end`, if that is sooner.
    void end_window_at(Cpu& running, Cycles end) {
        running.limit = running.call_limit = end_ = std::min(end_, end);
    }

    /// Why `address` cannot be touched, if the machine knows better than "invalid".
    virtual const char* explain_access(uintptr_t /*address*/) const { return nullptr; }
    /// Called in a signal handler when a CPU divides by zero. True goes on from `context`.
    virtual bool skip_division(ucontext_t& /*context*/) { return false; }

    Cycles event_at_ = kNever;
    /// Null if its kernels use the process's own addresses.
    const Window* window_ = nullptr;

private:
    friend class Cpu;
    friend class CrashGuard;

    Cpu* pick();
    Context& hand_over_to(Cpu* next);
    Cpu* next_in_turn(unsigned after_bit);
    Context& give_turn_to(Cpu* next);
    void wake_watchers(Cycles time, unsigned of_words);
    Fault& begin_fault(Cpu& cpu, Fault::Kind kind, uintptr_t address = 0);
    void enter(Context& context);

    Cycles end_ = 0;
    uint64_t changes_ = 0;
    Clock** running_ = nullptr;
    Context worker_context_;
    uint8_t cpu_count_ = 0;
    uint8_t word_watchers_ = 0;
    uint8_t activity_watchers_ = 0;
    /// A bit for each CPU that ran in the latest `run_until`.
    uint8_t ran_last_time_ = 0;
    bool faulted_ = false;
    Turns turns_;
    std::array<Cycles, kMaxCpus> ready_at_;
    std::array<const volatile uint32_t*, kMaxCpus> watched_words_{};
    std::array<uint32_t, kMaxCpus> watched_values_{};
    std::array<Cpu*, kMaxCpus> cpus_{};
    std::optional<Fault> fault_;
};

}  // namespace sunfleck::sim
