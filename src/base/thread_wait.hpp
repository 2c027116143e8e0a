// How one thread waits for another: it spins first, since waking a sleeper takes tens of
// microseconds.
//
// Sleeping uses a futex directly, because the standard library's waits keep process-wide state that
// a fork could copy half-changed.
#pragma once

#include <atomic>
#include <climits>
#include <cstdint>
#include <thread>

namespace sunfleck::base {

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
}

/// For a wait that nobody will wake: after `spins` tries it offers its CPU to other threads.
template <class Ready>
void spin_until(const Ready& ready, unsigned spins) {
    for (unsigned tries = 0; !ready(); ++tries) {
        tries < spins ? relax() : std::this_thread::yield();
    }
}

/// What a waiter does before it looks again.
enum class Pause { kSpin, kYield, kSleep };

/// A word that threads wait on. Whoever changes `value` in a way that a waiter cares about does so
/// with the default memory order, and then calls `wake`.
class alignas(64) WaitWord {
public:
    std::atomic<uint32_t> value{0};

    /// Returns the first value that `ready` accepts. `pause_after(tries)` says how to wait, where
    /// `tries` counts from 1.
    template <class Ready, class PauseAfter>
    uint32_t wait_until(const Ready& ready, const PauseAfter& pause_after) {
        for (unsigned tries = 1;; ++tries) {
            const uint32_t seen = value.load();
            if (ready(seen)) {
                return seen;
            }
            switch (pause_after(tries)) {
                case Pause::kSpin:
                    relax();
                    break;
                case Pause::kYield:
                    std::this_thread::yield();
                    break;
                case Pause::kSleep:
                    sleep_while(seen);
                    break;
            }
        }
    }

    /// Wakes up to `count` sleepers. With none asleep, it makes no system call.
    void wake(int count = INT_MAX) {
        if (sleepers_.load() > 0) {
            wake_sleepers(count);
        }
    }

private:
    void sleep_while(uint32_t seen);
    void wake_sleepers(int count);

    /// Never less than the number of threads asleep. The waker counts off those that it wakes, so
    /// it does not call the system again for a thread that is still getting up.
    std::atomic<int> sleepers_{0};
};

}  // namespace sunfleck::base
