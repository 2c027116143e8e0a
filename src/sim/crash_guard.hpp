#pragma once

#include <csignal>

#include "base/os/mapping.hpp"

namespace sunfleck::sim {

/// While one lives on a thread, a fiber of that thread that crashes leaves a Fault on its core
/// and the process goes on. Any other crash goes to the handler that was there before, and that
/// handler is put back when the last guard ends.
class CrashGuard {
public:
    /// `signal_stack` is where the handler runs; one thread at a time may use it.
    explicit CrashGuard(const os::Mapping& signal_stack);
    CrashGuard(const CrashGuard&) = delete;
    CrashGuard& operator=(const CrashGuard&) = delete;
    ~CrashGuard();

    static os::Mapping make_signal_stack() { return os::Mapping::anonymous(256 << 10); }

    /// For worker threads, which run fibers only while the thread that drives them has a guard.
    static void use_signal_stack(const os::Mapping& signal_stack, stack_t* previous = nullptr);

private:
    static void on_signal(int number, siginfo_t* info, void* context);

    stack_t previous_stack_{};
};

}  // namespace sunfleck::sim
