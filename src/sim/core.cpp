// The scheduler of one core. A CPU that stops picks the next one and switches straight to it; the
// worker's own stack is entered again only when the core has nothing more to do in this window.
#include "sim/core.hpp"

#include <bit>
#include <exception>

#include "base/assert.hpp"
#include "base/debugger.hpp"
#include "sim/crash_guard.hpp"

namespace sunfleck::sim {

ptrdiff_t running_clock_offset() {
    return reinterpret_cast<char*>(&Cpu::running_) - static_cast<char*>(__builtin_thread_pointer());
}

inline Cpu* Core::pick() {
    for (;;) {
        size_t earliest = 0;
        Cycles time = ready_at_[0];
        for (size_t index = 1; index < cpu_count_; ++index) {
            const bool earlier = ready_at_[index] < time;
            earliest = earlier ? index : earliest;
            time = earlier ? ready_at_[index] : time;
        }
        if (event_at_ > time || event_at_ >= end_) {
            return time < end_ ? cpus_[earliest] : nullptr;
        }
        const Cycles due = event_at_;
        const Changed changed = handle_event();
        // Reading a word that cannot have changed would cost the host a miss.
        unsigned touched = 0;
        for (unsigned left = word_watchers_; left != 0; left &= left - 1) {
            touched |= changed.touches(watched_words_[std::countr_zero(left)]) ? left & -left : 0;
        }
        ++changes_;
        if ((touched | activity_watchers_) != 0) {
            wake_watchers(due, touched);
        }
    }
}

inline Context& Core::hand_over_to(Cpu* next) {
    *running_ = next;
    if (next == nullptr) {
        return worker_context_;
    }
    ran_last_time_ |= next->bit_;
    next->now = *next->ready_at_;
    next->limit = next->call_limit = end_;
    next->private_limit = end_ + kPrivateQuantum;
    next->state_ = Cpu::State::kRunnable;
    return next->context_;
}

inline void Core::enter(Context& context) {
    if (window_ != nullptr) {
        window_->enter();
    }
    worker_context_.switch_to(context);
}

Cycles Core::run_until(Cycles end) {
    if (faulted_) {
        return kNever;
    }
    end_ = end;
    running_ = &Cpu::running_;
    if (Cpu* first = pick()) {
        prefetch_state(std::exchange(ran_last_time_, 0) | first->bit_);
        enter(hand_over_to(first));
    }
    return next_time();
}

inline Cpu* Core::next_in_turn(unsigned after_bit) {
    const unsigned later = turns_.able & -(2 * after_bit);
    return turns_.able == 0 ? nullptr : cpus_[std::countr_zero(later != 0 ? later : turns_.able)];
}

inline Context& Core::give_turn_to(Cpu* next) {
    *running_ = next;
    if (next == nullptr) {
        return worker_context_;
    }
    turns_.able &= ~next->bit_;
    next->limit = 0;
    next->call_limit = next->private_limit = next->now + turns_.terms.cycles_in_a_turn;
    return next->context_;
}

void Core::run_ahead(const Turns::Terms& terms) {
    turns_ = {.are_taken = true, .able = uint8_t(turns_.able | turns_.paused), .terms = terms};
    running_ = &Cpu::running_;
    if (Cpu* first = next_in_turn(0)) {
        prefetch_state(~0U);
        enter(give_turn_to(first));
    }
    turns_.are_taken = false;
    notify(terms.now);
}

void Core::run_private_code(Cpu& cpu, Cycles end) {
    SUNFLECK_ASSERT(&cpu.core() == this && cpu.state() == Cpu::State::kRunnable);
    end_ = 0;  // Nothing else is picked, and the first shared access yields.
    running_ = &Cpu::running_;
    Context& context = hand_over_to(&cpu);
    cpu.private_limit = end;
    enter(context);
}

Cycles Core::next_time() const {
    Cycles time = event_at_;
    for (size_t index = 0; index < cpu_count_; ++index) {
        time = std::min(time, ready_at_[index]);
    }
    return faulted_ ? kNever : time;
}

void Core::halt() {
    SUNFLECK_ASSERT(Cpu::current() == nullptr);
    for (size_t index = 0; index < cpu_count_; ++index) {
        cpus_[index]->halt();
    }
    faulted_ = false;
    fault_.reset();
}

void Core::wake_watchers(Cycles time, unsigned of_words) {
    for (unsigned left = of_words | activity_watchers_; left != 0; left &= left - 1) {
        const int index = std::countr_zero(left);
        if ((activity_watchers_ >> index & 1) != 0 ||
            *watched_words_[index] != watched_values_[index]) {
            cpus_[index]->wake(time);
        }
    }
}

Fault& Core::begin_fault(Cpu& cpu, Fault::Kind kind, uintptr_t address) {
    faulted_ = true;
    return fault_.emplace(Fault{.cpu = &cpu,
                                .time = cpu.now,
                                .kind = kind,
                                .address = address,
                                .explanation = explain_access(address)});
}

Cpu::Cpu(Core& core, std::string name, size_t number) : Cpu(core, std::move(name), Stack(number)) {}

Cpu::Cpu(Core& core, std::string name, Stack stack)
    : core_(core),
      turns_(core.turns_),
      ready_at_(&core.ready_at_.at(core.cpu_count_)),
      bit_(1U << core.cpu_count_),
      stack_(std::move(stack)),
      name_(std::move(name)) {
    core.cpus_[core.cpu_count_++] = this;
}

void Cpu::start(std::function<void()> body, Cycles time) {
    halt();
    body_ = std::move(body);
    context_.prepare(stack_, &Cpu::enter, this);
    now = *ready_at_ = time;
    state_ = State::kRunnable;
}

void Cpu::halt() {
    state_ = State::kOff;
    observing_ = is_ahead_ = may_wake_ahead_ = false;
    turns_.able &= ~bit_;
    turns_.paused &= ~bit_;
    *ready_at_ = private_since_ = kNever;
    core_.word_watchers_ &= ~bit_;
    core_.activity_watchers_ &= ~bit_;
    body_ = nullptr;
}

void Cpu::skip_to(Cycles time) {
    if (state_ == State::kRunnable && time > now) {
        now = *ready_at_ = time;
    }
}

void Cpu::describe_to_debugger(debugger::Facts& facts) const {
    facts.add_address("stack_bottom", stack_.bottom() - Stack::kGuardBytes)
        .add_address("stack_top", stack_.top())
        .watch("saved_stack_pointer", context_.stack_pointer())
        .watch("now", now)
        .watch("is_ahead", is_ahead_)
        .watch("has_faulted", core_.faulted_)
        .watch("state", state_)
        .add("states", debugger::Facts()
                           .add("parked", static_cast<uint64_t>(State::kParked))
                           .add("finished", static_cast<uint64_t>(State::kFinished)))
        .watch("wait_kind", wait_.kind)
        .watch("wait_object", wait_.object)
        .watch("wait_amount", wait_.amount);
}

Backtrace Cpu::backtrace() {
    SUNFLECK_ASSERT(current() == nullptr);
    Backtrace trace;
    if (core_.faulted_ && core_.fault_->cpu == this) {
        trace = core_.fault_->backtrace;
    } else if (state_ == State::kRunnable || state_ == State::kParked) {
        // The kernel may have spoilt its stack, and then the unwinder crashes.
        const os::Mapping signal_stack = CrashGuard::make_signal_stack();
        const CrashGuard guard(signal_stack);
        wanted_backtrace_ = &trace;
        core_.running_ = &running_;
        running_ = this;
        core_.worker_context_.switch_to(context_);
        running_ = nullptr;
        wanted_backtrace_ = nullptr;
    }
    return trace;
}

void Cpu::enter(void* argument) {
    Cpu& cpu = *static_cast<Cpu*>(argument);
    cpu.context_.entered();
    while (cpu.wanted_backtrace_ != nullptr) {
        cpu.context_.switch_to(cpu.core_.worker_context_);
    }
    try {
        cpu.body_();
    } catch (const InternalError& error) {
        cpu.core_.begin_fault(cpu, Fault::Kind::kInternalError).what = error.what();
    } catch (const std::exception& error) {
        cpu.core_.begin_fault(cpu, Fault::Kind::kException).what = error.what();
    } catch (...) {
        cpu.core_.begin_fault(cpu, Fault::Kind::kException);
    }
    if (cpu.core_.faulted_) {
        cpu.abandon_core();
    }
    cpu.state_ = State::kFinished;
    *cpu.ready_at_ = kNever;
    cpu.suspend(true);
    __builtin_unreachable();
}

inline void Cpu::switch_to(Cpu* next, Context& context) {
    if (next != this) {
        context_.switch_to(context);
    }
    while (wanted_backtrace_ != nullptr)
        [[unlikely]] {
            wanted_backtrace_->capture();
            context_.switch_to(core_.worker_context_);
        }
}

inline void Cpu::suspend(bool changed_something) {
    if (changed_something && !observing_) {
        core_.notify(now);
    }
    Cpu* next = core_.pick();
    switch_to(next, core_.hand_over_to(next));
}

inline void Cpu::pass_turn() {
    Cpu* next = core_.next_in_turn(bit_);
    switch_to(next, core_.give_turn_to(next));
}

void Cpu::go_ahead() {
    SUNFLECK_DEBUG_ASSERT(current() == this && !is_ahead_);
    is_ahead_ = true;
    *ready_at_ = private_since_ = kNever;
    turns_.paused |= bit_;
    suspend(true);
}

void Cpu::pause() {
    turns_.paused |= bit_;
    pass_turn();
}

void Cpu::park_until_either(const Wait& wait, Cycles until) {
    may_wake_ahead_ = true;
    park(wait, until);
    may_wake_ahead_ = false;
}

void Cpu::park_ahead(const Wait& wait, bool can_be_woken) {
    wait_ = wait;
    state_ = State::kParked;
    may_wake_ahead_ = can_be_woken;
    pass_turn();
    may_wake_ahead_ = false;
}

void Cpu::fall_in_step(Cycles time) {
    SUNFLECK_ASSERT(is_ahead_ && state_ == State::kParked);
    is_ahead_ = may_wake_ahead_ = false;
    now = *ready_at_ = time;
}

void Cpu::yield() {
    SUNFLECK_DEBUG_ASSERT(current() == this);
    if (is_ahead_) {
        turns_.able |= bit_;
        return pass_turn();
    }
    private_since_ = kNever;
    *ready_at_ = now;
    suspend(true);
}

void Cpu::yield_from_private_code() {
    private_since_ = std::min(private_since_, now);
    *ready_at_ = now;
    core_.notify(std::min(now, limit));
    suspend(false);
}

void Cpu::catch_up() {
    *ready_at_ = kNever;
    if (now >= limit || core_.next_time() < now) {
        yield();
    }
}

void Cpu::park(const Wait& wait, Cycles until) {
    SUNFLECK_DEBUG_ASSERT(current() == this && state_ == State::kRunnable);
    wait_ = wait;
    state_ = State::kParked;
    private_since_ = kNever;
    *ready_at_ = std::max(now, until);
    suspend((core_.activity_watchers_ & bit_) == 0);
}

void Cpu::park_on_word(const Wait& wait, const volatile uint32_t* word, Cycles until) {
    core_.watched_words_[std::countr_zero(bit_)] = word;
    core_.watched_values_[std::countr_zero(bit_)] = *word;
    core_.word_watchers_ |= bit_;
    park(wait, until);
    core_.word_watchers_ &= ~bit_;
}

void Cpu::park_on_activity(const Wait& wait, Cycles until) {
    core_.activity_watchers_ |= bit_;
    park(wait, until);
    core_.activity_watchers_ &= ~bit_;
}

void Cpu::stop_core(Fault::Kind kind, uintptr_t address) {
    core_.begin_fault(*this, kind, address).backtrace.capture();
    abandon_core();
}

// Others may yet print or fail at an earlier time. So the CPU parks until it is in step again, with
// a new body that only brings the fault back.
void Cpu::put_off_fault() {
    *put_off_fault_ = std::move(*core_.fault_);
    core_.faulted_ = false;
    core_.fault_.reset();
    body_ = [this] {
        put_off_fault_->time = now;
        core_.fault_ = std::move(*put_off_fault_);
        core_.faulted_ = true;
    };
    context_.prepare(stack_, &Cpu::enter, this);
    wait_ = {};
    state_ = State::kParked;
    may_wake_ahead_ = false;
    Context abandoned;
    abandoned.switch_to(core_.give_turn_to(core_.next_in_turn(bit_)));
}

void Cpu::abandon_core() {
    if (is_ahead_ && wanted_backtrace_ == nullptr) {
        put_off_fault();
    }
    context_.switch_to(core_.hand_over_to(nullptr));
    __builtin_unreachable();
}

}  // namespace sunfleck::sim
