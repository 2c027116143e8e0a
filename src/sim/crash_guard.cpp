#include "sim/crash_guard.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <mutex>

#include "sim/core.hpp"

#ifdef SUNFLECK_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace sunfleck::sim {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
constexpr uintptr_t kNullPageBytes = 1 << 16;

std::mutex guards_mutex;
int live_guards = 0;
std::array<struct sigaction, NSIG> previous_actions;

void pass_on(int number, siginfo_t* info, void* context) {
    const struct sigaction& action = previous_actions[number];
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(number, info, context);
    } else if (action.sa_handler == SIG_DFL) {
        sigaction(number, &action, nullptr);
        raise(number);
    } else if (action.sa_handler != SIG_IGN) {
        action.sa_handler(number);
    }
}

// The handler leaves by switching stacks, so the sanitizer still has the marks of its last frames.
void clear_signal_stack() {
#ifdef SUNFLECK_ASAN
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    __asan_unpoison_memory_region(stack.ss_sp, stack.ss_size);
#endif
}

/// The instruction, and the return address if it is the first of a function.
std::pair<uintptr_t, const uintptr_t*> whereabouts_of(const ucontext_t& context) {
#if defined(__x86_64__)
    return {context.uc_mcontext.gregs[REG_RIP],
            reinterpret_cast<const uintptr_t*>(context.uc_mcontext.gregs[REG_RSP])};
#else
    return {context.uc_mcontext.pc,
            reinterpret_cast<const uintptr_t*>(&context.uc_mcontext.regs[30])};
#endif
}

Fault::Kind kind_of(int number, const siginfo_t& info, uintptr_t address, const Cpu& cpu) {
    using Kind = Fault::Kind;
    if (number == SIGFPE) {
        return Kind::kZeroDivisor;
    }
    if (number == SIGABRT) {
        return Kind::kAbort;
    }
    if (number == SIGILL || number == SIGTRAP) {
        return Kind::kTrap;
    }
    if (cpu.stack().guards(info.si_addr)) {
        return Kind::kStackOverflow;
    }
    // The system gives no address for a pointer that is not canonical, or not aligned.
    return info.si_code == SI_KERNEL  ? Kind::kMalformedAddress
           : address < kNullPageBytes ? Kind::kNullPointer
                                      : Kind::kBadAddress;
}

}  // namespace

void CrashGuard::use_signal_stack(const os::Mapping& signal_stack, stack_t* previous) {
    const stack_t stack{.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
    sigaltstack(&stack, previous);
}

CrashGuard::CrashGuard(const os::Mapping& signal_stack) {
    [[maybe_unused]] static const int fork_safe = pthread_atfork(
        [] { guards_mutex.lock(); }, [] { guards_mutex.unlock(); }, [] { guards_mutex.unlock(); });
    use_signal_stack(signal_stack, &previous_stack_);
    const std::lock_guard lock(guards_mutex);
    if (live_guards++ == 0) {
        struct sigaction action {};
        action.sa_sigaction = &on_signal;
        // The handler leaves by switching stacks, so the signal must not be left blocked.
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
        for (const int number : kSignals) {
            sigaction(number, &action, &previous_actions[number]);
        }
    }
}

CrashGuard::~CrashGuard() {
    sigaltstack(&previous_stack_, nullptr);
    const std::lock_guard lock(guards_mutex);
    if (--live_guards == 0) {
        for (const int number : kSignals) {
            sigaction(number, &previous_actions[number], nullptr);
        }
    }
}

void CrashGuard::on_signal(int number, siginfo_t* info, void* context) {
    Cpu* cpu = Cpu::current();
    if (cpu == nullptr) {
        pass_on(number, info, context);
        return;
    }
    clear_signal_stack();
    Core& core = cpu->core();
    if (cpu->wanted_backtrace_ != nullptr && core.fault() == nullptr) {
        core.begin_fault(*cpu, Fault::Kind::kSpoiltReturn).backtrace = *cpu->wanted_backtrace_;
    }
    // With a fault already there, it is the unwinder that has crashed, on a spoilt stack.
    if (core.fault() == nullptr) {
        auto& registers = *static_cast<ucontext_t*>(context);
        if (number == SIGFPE && info->si_code == FPE_INTDIV && core.skip_division(registers)) {
            return;
        }
        auto address = reinterpret_cast<uintptr_t>(info->si_addr);
        if (core.window_ != nullptr) {
            address = static_cast<uint32_t>(address);
        }
        const auto [instruction, caller] = whereabouts_of(registers);
        if (Dl_info module; dladdr(reinterpret_cast<void*>(instruction), &module) != 0) {
            core.begin_fault(*cpu, kind_of(number, *info, address, *cpu), address)
                .backtrace.capture();
        } else {  // A call through a wild pointer cannot be unwound.
            Fault& fault = core.begin_fault(*cpu, Fault::Kind::kBadJump);
            fault.backtrace.push(*caller - 1);
        }
    }
    cpu->abandon_core();
}

}  // namespace sunfleck::sim
