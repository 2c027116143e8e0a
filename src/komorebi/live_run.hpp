// A loaded program, from its start to its end: what Run is a handle to.
#pragma once

#include <exception>
#include <unordered_map>

#include "komorebi/dispatcher.hpp"
#include "komorebi/graphs/card_engines.hpp"
#include "komorebi/messages/message_runs.hpp"
#include "sunfleck_device/km_control.h"

namespace sunfleck::detail {

class LiveRun final : private Dispatcher::Listener {
public:
    /// Builds the program, and runs the card until its kernels have all started.
    static std::shared_ptr<LiveRun> start(const std::shared_ptr<Device>& device,
                                          const Program& program, const LoadOptions& options);
    LiveRun(std::shared_ptr<Device> owner, const Program& program, const LoadOptions& options,
            uint32_t trace_address, std::unique_ptr<Allocation> queues);

    /// Throws std::invalid_argument for a bad command, and an Error if the run has ended.
    Job job_of(const Command& command) const;
    Handle submit(Job job);
    Handle next_handle() const { return issues_.size() + 1; }
    void store();
    /// After `engines` has been given work.
    void replan() { dispatcher_.plan(); }
    Cycles host_time() const { return host_time_; }
    /// Throws an Error if the run has ended.
    void require_live() const;

    /// Runs the card until `done()`. `pending` lists what is still awaited, for a WaitTimeout.
    void wait(double timeout, const std::function<bool()>& done,
              const std::function<std::vector<Handle>()>& pending);
    void drain(double timeout);
    void stop(double timeout);
    void abort();
    /// Ends the run without running the card any further.
    void end(const char* error_name);

    struct Record {
        std::optional<Event> event;
        Cycles time = 0;
    };
    /// Throws std::invalid_argument unless it was submitted and has not been forgotten.
    const Record& record(Handle handle) const;
    /// Returns the event, which must be there, and forgets the handle. Throws CommandRejected.
    Event take(Handle handle);

    struct Issue {
        uint32_t sequence = 0;  ///< 0 until it is issued.
        uint16_t first = 0;
        uint16_t count = 0;
    };
    const Issue& issue_of(Handle handle) const;

    bool is_live() const { return live_; }
    const km::detail::Control& control(unsigned core) const;
    std::vector<CoreState> core_states() const;

    const std::shared_ptr<Device> device;
    Driver driver;
    CardEngines engines;
    std::unordered_map<Handle, Record> records;
    // After the end.
    RunResult result;
    std::vector<CoreState> final_states;
    std::optional<Trace> trace;

private:
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;
    void on_mail(const blackhole::DispatcherMail& mail) override;
    bool runs_alone(const Job& job) const override {
        return messages_ && messages_->starts_run(job);
    }

    /// Driver::advance, which ends the run if it fails.
    bool advance(Cycles until, const std::function<bool()>& done);
    [[noreturn]] void fail(const char* error_name, std::exception_ptr failure);
    [[noreturn]] void fail_at_deadline(uint32_t slot_index);
    void await_start(Cycles limit);
    size_t running_cpus() const;
    void let_kernels_leave(uint32_t reason, Cycles grace);
    std::vector<unsigned> cores_with_a_kernel_left() const;
    std::optional<Trace> read_trace() const;

    const Program program_;
    const uint32_t traced_sequences_;
    const uint32_t trace_address_;
    Dispatcher dispatcher_;
    /// For a dynamic program.
    std::optional<MessageRuns> messages_;
    bool live_ = true;
    bool exiting_ = false;
    std::exception_ptr failure_;
    /// The card time that the host has reached.
    Cycles host_time_ = 0;
    Cycles first_issue_ = kNever;
    std::vector<Job> unsent_;
    std::deque<Issue> issues_;
};

/// The text that Komorebi gives for a core that has not reported.
std::string give_up_text(const CoreState& state);

/// Warns about pages that are still in a buffer at the end.
void warn_of_leftover_pages(Device& device);

}  // namespace sunfleck::detail
