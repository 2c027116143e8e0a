// Runs cores in rounds, on any number of workers, with the same outcome.
//
// In a round every core that has something to do before the window's end runs up to it, unaware of
// the others. What it wants from the outside it leaves as time-stamped requests. Between rounds,
// on one thread, the machine orders the requests, answers them, and calls `schedule` for the cores
// that got an answer. A machine's loop is:
//
//     const Simulation::Running running(simulation);
//     while ((earliest = min(simulation.next_time(), own_next_time)) != kNever)
//         answer_requests_before(simulation.run_round(earliest + horizon));
#pragma once

#include <chrono>
#include <vector>

#include "sim/core.hpp"
#include "sim/crash_guard.hpp"
#include "sim/workers.hpp"

namespace sunfleck::sim {

class Simulation {
public:
    /// Runs one core up to `end` and returns its next time. `worker` is below `worker_count()`;
    /// calls with the same `worker` never overlap.
    using Step = std::function<Cycles(size_t core, Cycles end, unsigned worker)>;

    /// `step` defaults to `Core::run_until`. The cores must outlive the simulation.
    Simulation(std::vector<Core*> cores, unsigned workers, Step step = nullptr);

    /// Must live on the calling thread while rounds run. It takes over the signals of a crash.
    class Running {
    public:
        explicit Running(Simulation& simulation);

    private:
        CrashGuard crash_guard_;
    };

    /// Asks every core for its next time, after they were started, halted or woken from outside.
    void refresh();
    void refresh(size_t core);
    /// The core has something to do at `time`.
    void schedule(size_t core, Cycles time) {
        next_[core] = std::min(next_[core], time);
        earliest_ = std::min(earliest_, time);
        wake(core);
    }
    /// The core takes part in the next round, whatever its window.
    void include(size_t core) {
        included_[core] = 1;
        wake(core);
    }
    Cycles next_time() const { return earliest_; }

    /// Runs one round and returns `end`. CPUs that are already past it simply sit it out.
    Cycles run_round(Cycles end);
    /// The end of the latest round.
    Cycles time() const { return end_; }
    /// The earliest fault, by time and then by core; null if there is none.
    const Fault* fault() const { return fault_; }

    /// Between rounds: calls `job` for each item, on the workers. An item below the number of cores
    /// goes to the worker that last ran that core, and there may be kOtherItems more.
    void share_out(std::span<const uint16_t> items, const std::function<void(uint16_t)>& job);
    static constexpr size_t kOtherItems = 8;

    unsigned worker_count() const { return workers_.count(); }

private:
    struct alignas(64) Outcomes {
        struct Entry {
            Cycles next;
            uint16_t core;
            bool faulted;
        };
        std::vector<Entry> entries;
    };

    void wake(size_t core) { awake_[core / 64] |= uint64_t{1} << core % 64; }
    template <class Visit>
    void for_each_awake(Visit visit) const;
    void run_core(uint16_t index, unsigned worker);
    void run_active(std::span<const uint16_t> active);
    void note_fault(size_t core);

    const std::vector<Core*> cores_;
    const Step step_;
    const std::function<void(uint16_t)>* other_job_ = nullptr;
    Cycles end_ = 0;
    std::vector<Outcomes> outcomes_;
    alignas(64) std::vector<Cycles> next_;
    Cycles earliest_ = kNever;
    std::vector<uint8_t> included_;
    /// A bit for each core that has a next time or is included. The others cost a round nothing.
    std::vector<uint64_t> awake_;
    std::vector<uint16_t> active_;
    const Fault* fault_ = nullptr;
    size_t faulted_core_ = 0;
    uint64_t rounds_ = 0;
    std::chrono::nanoseconds wall_time_per_core_{1000};
    os::Mapping signal_stack_ = CrashGuard::make_signal_stack();
    Workers workers_;
};

}  // namespace sunfleck::sim
