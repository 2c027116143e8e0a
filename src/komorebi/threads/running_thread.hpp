// One thread, from its start to its end: kmx_main, then kmx_program for each command.
#pragma once

#include "komorebi/messages/message_runs.hpp"
#include "komorebi/threads/region_store.hpp"
#include "komorebi/threads/thread_commands.hpp"
#include "komorebi/threads/thread_cores.hpp"
#include "komorebi/threads/thread_memory.hpp"
#include "komorebi/threads/thread_ports.hpp"
#include "komorebi/threads/thread_ranks.hpp"

namespace sunfleck::detail {

/// What a run's threads share.
struct ThreadSurroundings {
    Dispatchers& dispatchers;
    uint32_t programs;
    /// Null without routed messages.
    MessageRuns* runs;
    /// The address of each core's Inbox, and how long a sender waits for room in it; 0 is for ever.
    uint32_t inbox;
    Cycles wait;
    /// By number.
    std::map<uint32_t, std::unique_ptr<RunningThread>> threads{};

    RunningThread* find(uint32_t number) const {
        const auto found = threads.find(number);
        return found != threads.end() ? found->second.get() : nullptr;
    }
};

class RunningThread final : public blackhole::Cluster {
public:
    RunningThread(ThreadSurroundings& surroundings, uint32_t on_island, const Thread& thread,
                  const RegionStore& store, const jit::Binary& binary);

    // For the run.

    void begin(Cycles time);
    void request_stop(Cycles time);
    /// When `kmx_main` returned, and when the thread ended; kNever before that.
    Cycles returned_at() const { return returned_at_; }
    Cycles ended_at() const { return ended_at_; }
    const ThreadResult& result() const { return result_; }
    /// It has not returned in the host's time.
    void note_timeout(double seconds);
    /// Takes it off its cluster. One that has not ended is `stuck`, if it has had the time to.
    void remove(bool has_had_time);
    /// For a report of a hang.
    std::string whereabouts();

    // For its library.

    /// Lets each waiting core look again.
    void wake(Cycles time);
    /// Parks until the time that `ready_at()` gives, and returns KMX_OK; or until `until`, and
    /// returns KMX_LATE.
    template <class ReadyAt>
    int sleep(X280Cpu& cpu, const device::WaitLabel& what, ReadyAt ready_at,
              Cycles until = kNever) {
        return park_until(cpu, what, ready_at, [&] { return until; }) ? KMX_OK : KMX_LATE;
    }
    /// The same, but a stop or the thread's deadline ends it too, and is recorded.
    template <class ReadyAt>
    int await(X280Cpu& cpu, const device::WaitLabel& what, ReadyAt ready_at,
              Cycles until = kNever) {
        if (park_until(cpu, what, ready_at, [&] { return std::min(until, interrupted_at()); })) {
            return KMX_OK;
        }
        return cpu.now >= interrupted_at() ? note_interruption(cpu) : KMX_LATE;
    }
    Cycles interrupted_at() const { return std::min(stop_at_, deadline_at_); }
    Cycles stop_at() const { return stop_at_; }
    /// Whether this is core 0, outside any parallel function. If not, that is recorded.
    bool may_call(X280Cpu& cpu, const char* call);
    /// The card's time for a `kmx_time()`.
    static Cycles time_of(uint64_t ticks) {
        return std::min(ticks, kNever / blackhole::costs::kCyclesPerTick) *
               blackhole::costs::kCyclesPerTick;
    }
    /// Null for an unknown id.
    const Region* find_region(int id) const {
        return static_cast<size_t>(id) < regions().size() ? &regions()[id] : nullptr;
    }
    /// The threads of this island that run its image, in order. The first is the lead.
    const std::vector<RunningThread*>& team() const { return team_; }
    RunningThread& lead() const { return *team_[0]; }
    Dispatcher& dispatcher() const { return around.dispatchers[island]; }
    /// What a stack variable holds before it is set.
    uint32_t unset_word() const { return view(2); }

    // Calls.

    Pointer arguments(X280Cpu& /*cpu*/) { return kArguments; }
    void set_result(X280Cpu& cpu, uint32_t code, Pointer words, uint32_t count);
    uint64_t ticks(X280Cpu& cpu) { return cpu.now / blackhole::costs::kCyclesPerTick; }
    int own_cluster(X280Cpu& /*cpu*/) { return static_cast<int>(cluster); }
    int lead_cluster(X280Cpu& cpu) { return lead().own_cluster(cpu); }
    uint32_t team_clusters(X280Cpu& cpu);
    int own_island(X280Cpu& /*cpu*/) { return static_cast<int>(island); }
    int islands(X280Cpu& /*cpu*/) { return static_cast<int>(around.dispatchers.all().size()); }
    int island_of(X280Cpu& cpu, int thread);
    int stop_requested(X280Cpu& cpu);
    void set_progress(X280Cpu& cpu, uint32_t where);

    ThreadSurroundings& around;
    const uint32_t island;
    const uint32_t cluster;
    const uint32_t number = KMX_THREAD(island, cluster);
    const Cycles call_cycles = clock(blackhole::x280_costs::kCall);
    ThreadMemory memory{*this};
    ThreadCores cores{*this};
    ThreadCommands commands{*this};
    ThreadPorts ports{*this};
    ThreadRanks ranks{*this};

private:
    template <class ReadyAt, class Until>
    bool park_until(X280Cpu& cpu, const device::WaitLabel& what, ReadyAt ready_at, Until until) {
        while (ready_at() > cpu.now) {
            cpu.set_label(what);
            if (cpu.now >= until()) {
                return false;
            }
            cpu.park({blackhole::kWaitLabelled}, std::min<Cycles>(ready_at(), until()));
        }
        return true;
    }

    void serve(X280Cpu& cpu) override;
    /// Since its start, in whole ticks.
    double age(const X280Cpu& cpu) const;
    /// An entry of `sunfleck_view`.
    uint32_t view(unsigned index) const;
    int note_interruption(X280Cpu& cpu);
    /// Only the first counts.
    void note_error(const char* error, const std::string& detail);
    /// Tells the rest of the team too.
    void mark(X280Cpu& cpu, Cycles& time);

    const uint32_t lead_;
    std::vector<RunningThread*> team_;
    kmx_args arguments_{};
    ThreadResult result_;
    bool has_code_ = false;
    Cycles began_at_ = 0;
    Cycles deadline_at_ = kNever;
    Cycles stop_at_ = kNever;
    Cycles returned_at_ = kNever;
    Cycles ended_at_ = kNever;
};

}  // namespace sunfleck::detail
