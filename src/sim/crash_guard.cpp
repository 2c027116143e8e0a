#include "sim/crash_guard.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <mutex>

#include "sim/core.hpp"

namespace sunfleck::engine {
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

void trace_crash(const ucontext_t& context, Backtrace& trace) {
#if defined(__x86_64__)
    const uintptr_t instruction = context.uc_mcontext.gregs[REG_RIP];
    const auto* caller = reinterpret_cast<const uintptr_t*>(context.uc_mcontext.gregs[REG_RSP]);
#else
    const uintptr_t instruction = context.uc_mcontext.pc;
    const auto* caller = &context.uc_mcontext.regs[30];
#endif
    if (Dl_info module; dladdr(reinterpret_cast<void*>(instruction), &module) != 0) {
        trace.capture();
    } else {
        trace.push(*caller - 1);  // A call through a wild pointer cannot be unwound.
    }
}

void describe(int number, const siginfo_t& info, const char* explanation, Fault& fault) {
    const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
    const auto say = [&](const char* rule, const char* format, auto... values) {
        fault.rule = rule;
        std::snprintf(fault.message.data(), fault.message.size(), format, values...);
    };
    if (number == SIGFPE) {
        say("divide-by-zero", "%s",
            "integer division by zero. RISC-V does not trap on it, so the card would go on with "
            "a meaningless value; test the divisor first");
    } else if (number == SIGABRT) {
        say("abort", "%s", "the kernel called abort() or failed an assert()");
    } else if (number == SIGILL || number == SIGTRAP) {
        say("trap", "%s",
            "the kernel ran into a trap, which compilers put where behaviour is undefined: a null "
            "pointer, a division by zero, a missing return");
    } else if (fault.cpu->stack().guards(info.si_addr)) {
        say("stack-overflow",
            "stack overflow: the kernel used more than %zu KiB of stack; look for endless "
            "recursion or a large local array",
            Stack::kBytes >> 10);
    } else if (address < kNullPageBytes && info.si_code != SI_KERNEL) {
        say("null-pointer", "segmentation fault: null pointer dereference (address 0x%" PRIxPTR ")",
            address);
    } else {
        say("bad-address", "segmentation fault: address 0x%" PRIxPTR " %s", address,
            explanation != nullptr ? explanation : "is not in any memory of this core");
    }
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
    Core& core = cpu->core();
    // With a fault already there, it is the unwinder that crashed, on a smashed stack.
    if (core.fault() == nullptr) {
        const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
        if (number == SIGSEGV && core.repair_access(address)) {
            return;
        }
        Fault& fault = core.begin_fault(*cpu, "");
        describe(number, *info, core.explain_access(address), fault);
        trace_crash(*static_cast<ucontext_t*>(context), fault.backtrace);
    }
    cpu->abandon_core();
}

}  // namespace sunfleck::engine
