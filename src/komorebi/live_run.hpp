// The life of loaded Komorebi programs, from their start to their end: what Run is a handle to.
//
// While it is live it is a tenant of its device, which keeps it alive. However it ends, it ends in
// `end`, which keeps what can be asked for afterwards and halts the cores.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "host/load.hpp"
#include "komorebi/busy.hpp"
#include "komorebi/command_check.hpp"
#include "komorebi/command_ledger.hpp"
#include "komorebi/forwarder.hpp"
#include "komorebi/graphs/card_engines.hpp"
#include "komorebi/installation.hpp"
#include "komorebi/messages/message_runs.hpp"
#include "komorebi/recovery.hpp"
#include "komorebi/threads/threads.hpp"

namespace sunfleck::detail {

class LiveRun final : public Tenant {
public:
    /// What each island has for itself.
    struct Island {
        explicit Island(uint32_t ranks) : ledger(follows_later_release()), engines(ranks) {}

        CommandLedger ledger;
        CardEngines engines;
        // After the end.
        RunResult result;
        std::optional<Trace> trace;
    };

    /// Builds the programs, and runs the card until their kernels have all started.
    static std::shared_ptr<LiveRun> start(const std::shared_ptr<Device>& device,
                                          std::span<const PlacedProgram> placed,
                                          const LoadOptions& options);
    LiveRun(const std::shared_ptr<Device>& owner, std::span<const PlacedProgram> placed,
            const LoadOptions& options);

    Island& island(uint32_t index) { return islands_[index]; }
    /// Throws an Error if the run has none.
    Threads& threads();
    /// After an agent has been given work.
    void replan() { dispatchers.plan(); }

    bool is_live() const { return live_; }
    /// Throws an Error if the run has ended, or is ending.
    void require_live() const;
    /// The card time that the host has reached.
    Cycles host_time() const { return host_time_; }

    /// These only queue. The second cuts the job by island.
    Handle submit(uint32_t island, Job job);
    std::vector<CommandPart> submit_parts(Job job);
    /// Sends the dispatchers what is queued.
    void store();

    /// Runs the card until `done()`. `pending` lists what is still awaited, for a WaitTimeout.
    void wait(double timeout, const std::function<bool()>& done,
              const std::function<std::vector<Handle>()>& pending);
    /// The same for so long at most. Returns `done()`.
    bool wait_up_to(Cycles cycles, const std::function<bool()>& done);
    /// CommandLedger::take_event, but for a command that was late it throws its CommandTimeout.
    Event take(uint32_t island, Handle handle);
    void drain(double timeout);
    void settle();
    /// Sends every core a command of the runtime's own, and waits for it.
    void pass_through_cores(uint32_t handler, double timeout);
    /// Returns the card time that it took.
    Cycles reset_core(uint32_t rank, double timeout);

    /// Asks them to stop, and takes those that are stuck off their clusters.
    void stop_threads(const std::vector<RunningThread*>& stopped);
    void stop(double timeout);
    void stop() override { stop(10); }
    void abort() override;
    void drop() override;
    bool is_forsaken() const override { return is_forsaken_; }
    void transfer(uint64_t bytes, bool writes, bool is_plain) override;
    void note_joinings() override;

    // Now, or as they were at the end. By rank.
    std::vector<CoreState> core_states() const;
    BusyCycles busy_cycles() const;
    std::string whereabouts(layout::Group ranks) const;

    const std::shared_ptr<Device> device;
    Installation installation;
    CommandCheck commands;

    Dispatchers dispatchers;
    Recovery recovery;

private:
    /// For how long the card runs in place of a script's sleep.
    static constexpr Cycles kLongestRest = 10'000 * blackhole::costs::kCyclesPerMicrosecond;

    /// CardDriver::advance, which ends the run if it fails.
    bool advance(Cycles until, const std::function<bool()>& done);
    CoreState state_of_rank(uint32_t rank) const;
    void initialise(uint32_t rank);
    void await_start(Cycles limit);
    void let_kernels_leave(uint32_t reason, Cycles grace);
    [[noreturn]] void fail_at_deadline();
    /// For a failure that the sink has not heard of: the kernels were not where they should be.
    [[noreturn]] void fail_with_hang(const char* error_name, const std::exception_ptr& failure);
    [[noreturn]] void fail(const char* error_name, std::exception_ptr failure);
    /// Ends the run without running the card any further.
    void end(const char* error_name);

    const std::string name_;
    std::deque<Island> islands_;
    Forwarder forwarder_{dispatchers};
    std::optional<MessageRuns> messages_;
    std::optional<Threads> threads_;
    /// Each with its island.
    std::vector<Job> unsent_;
    CardDriver driver_;
    std::optional<Load> load_;
    bool live_ = true;
    bool exiting_ = false;
    /// Its latest wait has thrown a command that was given up.
    bool is_forsaken_ = false;
    Cycles host_time_ = 0;
    std::exception_ptr failure_;
    std::vector<CoreState> final_states_;
    BusyCycles final_busy_cycles_;
};

/// The right to use a run. It can be asked about itself after its session has closed.
struct RunAccess : Device::Access {
    explicit RunAccess(const LiveRun& run) : Device::Access(*run.device, true) {}
};

/// The same for a run that must not have ended.
struct LiveAccess : RunAccess {
    explicit LiveAccess(const LiveRun& run) : RunAccess(run) { run.require_live(); }
};

}  // namespace sunfleck::detail
