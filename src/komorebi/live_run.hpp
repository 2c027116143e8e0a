// The life of a loaded Komorebi program, from its start to its end: what Run is a handle to.
//
// While it is live it is a tenant of its device, which keeps it alive. However it ends, it ends in
// `end`, which keeps what can be asked for afterwards and halts the cores.
#pragma once

#include <exception>

#include "host/load.hpp"
#include "komorebi/busy.hpp"
#include "komorebi/command_ledger.hpp"

namespace sunfleck::detail {

class LiveRun final : public Tenant {
public:
    /// What a run needs beside its kernels.
    struct Setup {
        const Program& program;
        const LoadOptions& options;
        uint32_t trace_address;
        /// They share the dispatcher's core. Of two that are ready, the earlier goes first.
        std::vector<std::unique_ptr<Dispatcher::Agent>> agents;
    };

    /// Builds the plan's kernels, and runs the card until they have all started.
    static std::shared_ptr<LiveRun> start(std::shared_ptr<Device> device, Setup setup,
                                          const ImagePlan& plan);
    LiveRun(std::shared_ptr<Device> owner, Setup setup);

    /// Its agent of this type, which it must have.
    template <class Kind>
    Kind& agent() const {
        const auto is_it = [](const auto& candidate) {
            return dynamic_cast<Kind*>(candidate.get()) != nullptr;
        };
        const auto found = std::find_if(agents_.begin(), agents_.end(), is_it);
        SUNFLECK_ASSERT(found != agents_.end());
        return static_cast<Kind&>(**found);
    }
    /// After an agent has been given work.
    void replan() { dispatcher_.plan(); }

    bool is_live() const { return live_; }
    /// Throws an Error if the run has ended, or is ending.
    void require_live() const;
    /// The card time that the host has reached.
    Cycles host_time() const { return host_time_; }

    /// Sends the dispatcher what the ledger has not sent.
    void store();
    /// Runs the card until `done()`. `pending` lists what is still awaited, for a WaitTimeout.
    void wait(double timeout, const std::function<bool()>& done,
              const std::function<std::vector<Handle>()>& pending);
    /// CommandLedger::take, but for a command that was late it throws what ended the run.
    Event take(Handle handle);
    void drain(double timeout);

    void stop(double timeout);
    void stop() override { stop(10); }
    void abort() override;
    void drop() override { end("aborted"); }

    // Now, or as they were at the end.
    std::vector<CoreState> core_states() const;
    BusyCycles busy_cycles() const;
    // After the end.
    const RunResult& result() const { return result_; }
    const std::optional<Trace>& trace() const { return trace_; }

    const std::shared_ptr<Device> device;
    CommandLedger ledger;

private:
    /// CardDriver::advance, which ends the run if it fails.
    bool advance(Cycles until, const std::function<bool()>& done);
    void await_start(Cycles limit);
    void let_kernels_leave(uint32_t reason, Cycles grace);
    [[noreturn]] void fail_at_deadline();
    /// For a failure that the sink has not heard of: the kernels were not where they should be.
    [[noreturn]] void fail_with_hang(const char* error_name, const std::exception_ptr& failure);
    [[noreturn]] void fail(const char* error_name, std::exception_ptr failure);
    /// Ends the run without running the card any further.
    void end(const char* error_name);

    const std::string name_;
    const uint32_t traced_sequences_;
    const uint32_t trace_address_;
    const std::vector<std::unique_ptr<Dispatcher::Agent>> agents_;
    Dispatcher dispatcher_;
    CardDriver driver_;
    std::optional<Load> load_;
    bool live_ = true;
    bool exiting_ = false;
    Cycles host_time_ = 0;
    std::exception_ptr failure_;
    RunResult result_;
    std::vector<CoreState> final_states_;
    BusyCycles final_busy_cycles_;
    std::optional<Trace> trace_;
};

}  // namespace sunfleck::detail
