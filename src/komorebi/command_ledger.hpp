// The host's account of the commands that it gives one island: their handles, and what has become
// of each.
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
        /// The CommandTimeout, if it was given up.
        std::exception_ptr failure{};
    };
    struct Issue {
        uint32_t sequence = 0;  ///< 0 until it is issued.
        uint16_t first = 0;
        uint16_t count = 0;

        bool is_for_thread() const { return first >= KM_FIRST_THREAD; }
    };

    /// In Komorebi's later release, the load itself has taken the first handle.
    explicit CommandLedger(bool skips_first)
        : issues_(skips_first ? 1 : 0), skipped_(issues_.size()) {}

    /// Gives the job its handle.
    void enter(Job& job);
    Handle next_handle() const { return issues_.size() + 1; }

    /// Throws std::invalid_argument unless it was submitted and has not been forgotten.
    const Record& record(Handle handle) const;
    std::optional<Event> event_of(Handle handle) const;
    /// Returns the event, which must be there, and forgets the handle. Throws CommandRejected.
    Event take_event(Handle handle);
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

    bool is_idle() const override { return totals_.events + skipped_ == issues_.size(); }
    std::vector<Handle> unfinished() const override;

private:
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;

    void note_if_watched(Handle handle, const Record& record);

    std::unordered_map<Handle, Record> records_;
    std::deque<Issue> issues_;
    const size_t skipped_;
    RunResult totals_;
    Cycles first_issue_ = kNever;
    uint64_t watches_ = 0;
    std::optional<std::pair<Cycles, Handle>> first_watched_;
};

}  // namespace sunfleck::detail
