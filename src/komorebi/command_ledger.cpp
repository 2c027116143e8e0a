#include "komorebi/command_ledger.hpp"

#include <fmt/format.h>

namespace sunfleck::detail {

Job CommandLedger::job_of(const Command& command) const {
    const auto* name = std::get_if<std::string>(&command.handler);
    Job job{
        .handler = name != nullptr ? program_.handler(*name) : std::get<uint32_t>(command.handler),
        .flags = (command.exclusive ? KM_FLAG_EXCLUSIVE : 0U) |
                 (command.result ? KM_FLAG_RESULT : 0U) | (command.queued ? KM_FLAG_QUEUE : 0U) |
                 (command.block.empty() ? 0U : KM_FLAG_BLOCK),
        .group = command.group.value_or(layout::Group{0, cores_}),
        .block = command.block};
    job.group.first = command.queued ? 0 : job.group.first;
    if (job.handler > KM_HANDLER_USER_MAX) {
        throw std::invalid_argument(
            fmt::format("handler {}: not NOP and not in 1..KM_HANDLER_USER_MAX", job.handler));
    }
    if (job.group.count == 0 || uint64_t{job.group.first} + job.group.count > cores_) {
        throw std::invalid_argument(fmt::format("group ({}, {}) is not inside {} cores",
                                                job.group.first, job.group.count, cores_));
    }
    if (const size_t most = command.block.empty() ? KM_COMMAND_ARGS : 7;
        command.args.size() > most) {
        throw std::invalid_argument(
            fmt::format("{} arguments; a command {}has {}", command.args.size(),
                        command.block.empty() ? "" : "with a block ", most));
    }
    if (command.block.size() > KM_BLOCK_BYTES_MAX) {
        throw std::invalid_argument(
            fmt::format("a block has 1 to 1024 bytes, not {}", command.block.size()));
    }
    if (command.queued && command.exclusive) {
        throw std::invalid_argument(
            "a queued command gets free cores, and cannot be exclusive too");
    }
    std::copy(command.args.begin(), command.args.end(), job.args.begin());
    return job;
}

Handle CommandLedger::submit(Job job) {
    job.handle = next_handle();
    const bool placed = (job.flags & KM_FLAG_QUEUE) == 0;
    issues_.push_back({0, static_cast<uint16_t>(job.group.first),
                       static_cast<uint16_t>(placed ? job.group.count : 0)});
    records_[job.handle];
    return unsent_.emplace_back(std::move(job)).handle;
}

void CommandLedger::watch(std::span<const Handle> handles) {
    ++watches_;
    first_watched_.reset();
    for (const Handle handle : handles) {
        const Record& found = record(handle);
        records_[handle].watched_in = watches_;
        note_if_watched(handle, found);
    }
}

void CommandLedger::note_if_watched(Handle handle, const Record& record) {
    if (const std::pair arrival(record.time, handle);
        record.event && record.watched_in == watches_) {
        first_watched_ = std::min(first_watched_.value_or(arrival), arrival);
    }
}

void CommandLedger::on_issue(const Dispatcher::Slot& slot) {
    const layout::Group& group = slot.job.group;
    if (slot.job.engine == 0) {
        issues_[slot.job.handle - 1] = {slot.sequence, static_cast<uint16_t>(group.first),
                                        static_cast<uint16_t>(group.count)};
    }
    first_issue_ = std::min(first_issue_, slot.issued_at);
    ++totals_.commands;
}

void CommandLedger::on_event(const Job& job, const Event& event, Cycles time) {
    totals_.last = (time - std::min(time, first_issue_)) / blackhole::costs::kCyclesPerTick;
    if (job.engine != 0) {
        return;
    }
    if (const auto found = records_.find(event.handle); found != records_.end()) {
        found->second = {event, time, found->second.watched_in};
        note_if_watched(event.handle, found->second);
    }
    ++totals_.events;
}

const CommandLedger::Record& CommandLedger::record(Handle handle) const {
    const auto found = records_.find(handle);
    if (found == records_.end()) {
        issue_of(handle);
        throw std::invalid_argument(
            fmt::format("handle {} has already been returned or forgotten", handle));
    }
    return found->second;
}

std::optional<Event> CommandLedger::event_of(Handle handle) const {
    const auto found = records_.find(handle);
    return found != records_.end() ? found->second.event : std::nullopt;
}

const CommandLedger::Issue& CommandLedger::issue_of(Handle handle) const {
    if (handle == 0 || handle > issues_.size()) {
        throw std::invalid_argument(fmt::format("handle {} was never submitted", handle));
    }
    return issues_[handle - 1];
}

Event CommandLedger::take(Handle handle) {
    const Event event = record(handle).event.value();
    forget(handle);
    if (event.kind == Event::Kind::kRejected) {
        const bool is_full = event.auxiliary == Dispatcher::kReasonQueueFull;
        CommandRejected rejected(
            fmt::format("command {} was rejected {}", handle,
                        is_full ? "(queue): 64 queued commands were waiting already; "
                                  "wait for some before submitting more"
                                : "(dynamic): a run of routed messages cannot be queued; "
                                  "give it a group, and exclusive=True"));
        rejected.handle = handle;
        rejected.reason = event.auxiliary;
        rejected.reason_name = is_full ? "queue" : "dynamic";
        throw rejected;
    }
    return event;
}

std::vector<Handle> CommandLedger::unfinished() const {
    std::vector<Handle> handles;
    for (const auto& [handle, entry] : records_) {
        if (!entry.event) {
            handles.push_back(handle);
        }
    }
    return handles;
}

}  // namespace sunfleck::detail
