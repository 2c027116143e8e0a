// The host's account of a run's commands: their handles, and what has become of each.
//
// Handles count from 1. Each has an Issue for good, and a Record from its submission until its
// event is taken or forgotten.
#pragma once

#include <deque>
#include <unordered_map>

#include "komorebi/dispatcher.hpp"

namespace sunfleck::detail {

class CommandLedger final : public Dispatcher::Agent {
public:
    struct Record {
        std::optional<Event> event;
        Cycles time = 0;
        uint64_t watched_in = 0;  ///< The latest call of `watch` that named it.
    };
    struct Issue {
        uint32_t sequence = 0;  ///< 0 until it is issued.
        uint16_t first = 0;
        uint16_t count = 0;
    };

    CommandLedger(const Program& program, uint32_t cores)
        : program_{.name = program.name, .handlers = program.handlers}, cores_(cores) {}

    /// Throws std::invalid_argument for a bad command.
    Job job_of(const Command& command) const;
    Handle submit(Job job);
    Handle next_handle() const { return issues_.size() + 1; }
    /// What has been submitted since the last call.
    std::vector<Job> take_unsent() { return std::exchange(unsent_, {}); }

    /// Throws std::invalid_argument unless it was submitted and has not been forgotten.
    const Record& record(Handle handle) const;
    std::optional<Event> event_of(Handle handle) const;
    /// Returns the event, which must be there, and forgets the handle. Throws CommandRejected.
    Event take(Handle handle);
    void forget(Handle handle) { records_.erase(handle); }
    size_t remembered() const { return records_.size(); }
    /// Throws std::invalid_argument unless it was submitted.
    const Issue& issue_of(Handle handle) const;

    /// From now on `first_watched` is the one of these with the earliest event. Throws as `record`.
    void watch(std::span<const Handle> handles);
    std::optional<Handle> first_watched() const {
        return first_watched_ ? std::optional(first_watched_->second) : std::nullopt;
    }

    /// Its counts of commands and events, and the time of the last.
    const RunResult& totals() const { return totals_; }

    bool is_idle() const override { return totals_.events == issues_.size(); }
    std::vector<Handle> unfinished() const override;

private:
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;

    void note_if_watched(Handle handle, const Record& record);

    const Program program_;
    const uint32_t cores_;
    std::unordered_map<Handle, Record> records_;
    std::deque<Issue> issues_;
    std::vector<Job> unsent_;
    RunResult totals_;
    Cycles first_issue_ = kNever;
    uint64_t watches_ = 0;
    std::optional<std::pair<Cycles, Handle>> first_watched_;
};

}  // namespace sunfleck::detail
