#include "komorebi/command_ledger.hpp"

#include <fmt/format.h>

namespace sunfleck::detail {

namespace {

/// Its name, and what to do about it.
std::pair<const char*, const char*> texts_of(uint32_t reason) {
    switch (reason) {
        case kRefusedFlags:
            return {"flags",
                    "a command for a thread cannot be exclusive or queued, nor can one that a "
                    "dispatcher forwards to another island"};
        case kRefusedGroup:
            return {"group", "there is no such thread, or no island has so many cores"};
        case kRefusedQueueFull:
            return {
                "queue",
                "64 queued commands were waiting already; wait for some before submitting more"};
        case kRefusedProgram:
            return {"program",
                    "its cores do not hold its program; load that on them with run.load"};
        case kRefusedThreadFull:
            return {"thread",
                    "the thread had 8 unanswered commands already; wait for some before submitting "
                    "more"};
        default:
            return {
                "dynamic",
                "a run of routed messages cannot be queued; give it a group, and exclusive=True"};
    }
}

}  // namespace

void CommandLedger::enter(Job& job) {
    job.handle = next_handle();
    issues_.push_back({0, static_cast<uint16_t>(job.group.first),
                       static_cast<uint16_t>(job.is_queued() ? 0 : job.group.count)});
    records_[job.handle];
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
    if (slot.job.source == Job::Source::kHost) {
        issues_[slot.job.handle - 1] = {slot.sequence, static_cast<uint16_t>(group.first),
                                        static_cast<uint16_t>(group.count)};
    }
    first_issue_ = std::min(first_issue_, slot.issued_at);
    ++totals_.commands;
}

void CommandLedger::on_event(const Job& job, const Event& event, Cycles time) {
    totals_.last = (time - std::min(time, first_issue_)) / blackhole::costs::kCyclesPerTick;
    totals_.rejected += event.kind == Event::Kind::kRejected ? 1 : 0;
    if (job.source != Job::Source::kHost) {
        return;
    }
    if (const auto found = records_.find(event.handle); found != records_.end()) {
        found->second = {event, time, found->second.watched_in, job.failure};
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

Event CommandLedger::take_event(Handle handle) {
    const Event event = record(handle).event.value();
    forget(handle);
    if (event.kind == Event::Kind::kRejected) {
        const auto [name, advice] = texts_of(event.auxiliary);
        CommandRejected rejected(
            fmt::format("command {} was rejected ({}): {}", handle, name, advice));
        rejected.handle = handle;
        rejected.reason = event.auxiliary;
        rejected.reason_name = name;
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
