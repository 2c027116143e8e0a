// The threads behind `run_tasks`.
//
// A caller borrows a team for the length of one job, so concurrent callers share no state. The
// caller works too and tasks are claimed one by one: a helper that wakes late delays nobody.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <exception>
#include <memory>
#include <utility>

#include "base/thread_wait.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck::detail::host {
namespace {

/// Waking a sleeper takes tens of microseconds, longer than many products. This bridges the gap
/// between the calls of a loop.
constexpr std::chrono::microseconds kSpinTime{200};
/// After this the awaited thread may well be waiting for the spinner's own CPU.
constexpr std::chrono::microseconds kYieldAfter{30};

/// How to pause in a wait that starts now. The clock is slow to read, so most tries only spin.
auto pauses_from_now() {
    return [start = std::chrono::steady_clock::now()](unsigned tries) {
        const auto waited = (tries % 64 == 0 ? std::chrono::steady_clock::now() : start) - start;
        return waited < kYieldAfter ? base::Pause::kSpin
               : waited < kSpinTime ? base::Pause::kYield
                                    : base::Pause::kSleep;
    };
}

class Team {
public:
    void run(int helpers, std::int64_t count, Task task, const void* context) {
        helpers = hire(helpers);
        task_ = task;
        context_ = context;
        count_ = count;
        fegetmode(&float_mode_);
        next_.store(1, std::memory_order_relaxed);
        failed_.store(false, std::memory_order_relaxed);
        finished_.value.store(0, std::memory_order_relaxed);
        vacancies_.value.store(helpers);
        vacancies_.wake(helpers);

        work_from(0);

        const std::uint32_t joined = helpers - vacancies_.value.exchange(0);
        finished_.wait_until([=](std::uint32_t finished) { return finished == joined; },
                             pauses_from_now());
        if (failed_) {
            std::rethrow_exception(std::exchange(failure_, nullptr));
        }
    }

private:
    /// Starts the helpers that are lacking. Returns how many of those wanted exist.
    int hire(int wanted) {
        if (size_ < wanted) {
            // Helpers inherit a full mask, so that signals go to the program's own threads.
            sigset_t all, before;
            sigfillset(&all);
            for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
                sigdelset(&all, fault);
            }
            pthread_sigmask(SIG_SETMASK, &all, &before);
            for (pthread_t thread; size_ < wanted; ++size_) {
                if (pthread_create(&thread, nullptr, help, this) != 0) {
                    break;  // Fewer threads give the same result.
                }
                pthread_setname_np(thread, "sunfleck-matmul");
                pthread_detach(thread);
            }
            pthread_sigmask(SIG_SETMASK, &before, nullptr);
        }
        return std::min(size_, wanted);
    }

    static void* help(void* argument) {
        Team& team = *static_cast<Team*>(argument);
        for (;;) {
            team.vacancies_.wait_until([](std::uint32_t open) { return open > 0; },
                                       pauses_from_now());
            std::uint32_t open = team.vacancies_.value.load();
            if (open > 0 && team.vacancies_.value.compare_exchange_strong(open, open - 1)) {
                fesetmode(&team.float_mode_);
                team.work_from(team.next_++);
                ++team.finished_.value;
                team.finished_.wake(1);
            }
        }
    }

    void work_from(std::int64_t index) {
        try {
            for (; index < count_ && !failed_.load(std::memory_order_relaxed); index = next_++) {
                task_(context_, index);
            }
        } catch (...) {
            if (!failed_.exchange(true)) {
                failure_ = std::current_exception();
            }
        }
    }

    base::WaitWord vacancies_;  ///< how many helpers may still join the job
    base::WaitWord finished_;   ///< how many have left it
    std::atomic<std::int64_t> next_{0};
    Task task_ = nullptr;
    const void* context_ = nullptr;
    std::int64_t count_ = 0;
    femode_t float_mode_{};
    std::atomic<bool> failed_{false};
    std::exception_ptr failure_;
    int size_ = 0;
};

/// Beyond this many jobs at once the CPUs are busy anyway, and a caller works alone.
constexpr int kMaxTeams = 4;

/// Teams are never destroyed: their threads may be asleep in them when the process ends.
struct Slot {
    std::atomic<bool> taken{false};
    Team* team = nullptr;
};
Slot slots[kMaxTeams];

/// A child has none of the helpers, so it starts afresh.
void forget_teams() {
    for (Slot& slot : slots) {
        slot.team = nullptr;
        slot.taken = false;
    }
}
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, forget_teams);

struct Release {
    void operator()(Slot* slot) const { slot->taken.store(false, std::memory_order_release); }
};

std::unique_ptr<Slot, Release> borrow_slot() {
    for (Slot& slot : slots) {
        if (!slot.taken.exchange(true, std::memory_order_acquire)) {
            return std::unique_ptr<Slot, Release>(&slot);
        }
    }
    return nullptr;
}

}  // namespace

void run_tasks(int threads, std::int64_t count, Task task, const void* context) {
    const int helpers = static_cast<int>(std::min<std::int64_t>(threads, count)) - 1;
    if (const auto slot = helpers > 0 ? borrow_slot() : nullptr) {
        if (slot->team == nullptr) {
            slot->team = new Team;
        }
        slot->team->run(helpers, count, task, context);
        return;
    }
    for (std::int64_t index = 0; index < count; ++index) {
        task(context, index);
    }
}

}  // namespace sunfleck::detail::host
