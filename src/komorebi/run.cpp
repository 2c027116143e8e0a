#include <numeric>

#include "host/internals.hpp"
#include "komorebi/live_run.hpp"

namespace sunfleck {
namespace {

using Access = detail::RunAccess;
using detail::CommandLedger;
using detail::LiveRun;

void require_ended(const LiveRun& run, const char* what) {
    if (run.is_live()) {
        throw Error(std::string(what) + " is read after the end of the run; stop it first");
    }
}

std::vector<Handle> without_events(const CommandLedger& ledger, std::span<const Handle> handles) {
    std::vector<Handle> pending;
    std::copy_if(handles.begin(), handles.end(), std::back_inserter(pending),
                 [&](Handle handle) { return !ledger.record(handle).event; });
    return pending;
}

}  // namespace

Handle Run::submit(const Command& command) { return submit_many({&command, 1}); }

Handle Run::submit_many(std::span<const Command> commands) {
    const Access access(*run_);
    std::vector<detail::Job> jobs;
    jobs.reserve(commands.size());
    for (const Command& command : commands) {
        run_->require_live();
        jobs.push_back(run_->commands.job_of(command));
    }
    const Handle first = run_->island(island_).ledger.next_handle();
    for (detail::Job& job : jobs) {
        run_->submit(island_, std::move(job));
    }
    return first;
}

void Run::store() {
    const Access access(*run_);
    if (run_->is_live()) {
        run_->store();
    }
}

Event Run::wait(Handle handle, double timeout) { return wait({&handle, 1}, timeout)[0]; }

void Run::await_event(Handle handle, double timeout) {
    const Access access(*run_);
    const CommandLedger::Record& record = run_->island(island_).ledger.record(handle);
    run_->wait(
        timeout, [&] { return record.event.has_value(); }, [&] { return std::vector{handle}; });
}

std::vector<Event> Run::wait(std::span<const Handle> handles, double timeout) {
    const Access access(*run_);
    if (std::set(handles.begin(), handles.end()).size() != handles.size()) {
        throw std::invalid_argument("a handle is named twice, but is returned only once");
    }
    std::vector<const CommandLedger::Record*> records;
    for (const Handle handle : handles) {
        records.push_back(&run_->island(island_).ledger.record(handle));
    }
    size_t arrived = 0;
    run_->wait(
        timeout,
        [&] {
            while (arrived < records.size() && records[arrived]->event) {
                ++arrived;
            }
            return arrived == records.size();
        },
        [&] { return without_events(run_->island(island_).ledger, handles); });
    // A failure is thrown before any good event is taken, so that none is lost.
    for (const CommandLedger::Record* record : records) {
        const Event& event = *record->event;
        const bool is_returned =
            event.kind == Event::Kind::kTimeout &&
            run_->island(island_).ledger.issue_of(event.handle).is_for_thread();
        if (event.kind != Event::Kind::kDone && !is_returned) {
            run_->take(island_, event.handle);
        }
    }
    std::vector<Event> events;
    for (const Handle handle : handles) {
        events.push_back(run_->take(island_, handle));
    }
    return events;
}

Event Run::wait_any(std::span<const Handle> handles, double timeout) {
    const Access access(*run_);
    if (handles.empty()) {
        throw std::invalid_argument("wait_any needs at least one handle");
    }
    CommandLedger& ledger = run_->island(island_).ledger;
    ledger.watch(handles);
    run_->wait(
        timeout, [&] { return ledger.first_watched().has_value(); },
        [&] { return without_events(run_->island(island_).ledger, handles); });
    return run_->take(island_, ledger.first_watched().value());
}

size_t Run::drain(double timeout) {
    const Access access(*run_);
    run_->drain(timeout);
    return run_->island(island_).ledger.remembered();
}

std::optional<Event> Run::event(Handle handle) const {
    const Access access(*run_);
    return run_->island(island_).ledger.event_of(handle);
}

void Run::forget(std::span<const Handle> handles) {
    const Access access(*run_);
    for (const Handle handle : handles) {
        run_->island(island_).ledger.forget(handle);
    }
}

std::optional<uint32_t> Run::sequence(Handle handle) const {
    const Access access(*run_);
    const uint32_t sequence = run_->island(island_).ledger.issue_of(handle).sequence;
    return sequence != 0 ? std::optional(sequence) : std::nullopt;
}

std::optional<layout::Group> Run::group(Handle handle) const {
    const Access access(*run_);
    const CommandLedger::Issue& issue = run_->island(island_).ledger.issue_of(handle);
    return issue.count != 0 ? std::optional(layout::Group{issue.first, issue.count}) : std::nullopt;
}

RunResult Run::stop(double timeout) {
    const Access access(*run_);
    run_->stop(timeout);
    return run_->island(island_).result;
}

void Run::abort() {
    const Access access(*run_);
    run_->abort();
}

bool Run::is_live() const { return run_->is_live(); }

RunResult Run::result() const {
    require_ended(*run_, "result()");
    return run_->island(island_).result;
}

std::vector<CoreState> Run::state() const {
    require_ended(*run_, "state()");
    return run_->core_states();
}

std::optional<Trace> Run::trace() const {
    require_ended(*run_, "trace()");
    return run_->island(island_).trace;
}

std::vector<CoreState> Run::inspect() const {
    const Access access(*run_);
    return run_->core_states();
}

std::string Run::whereabouts(std::optional<layout::Group> group) const {
    const Access access(*run_);
    if (!run_->is_live()) {
        throw Error("the run is stopped");
    }
    return run_->whereabouts(group.value_or(layout::Group{0, run_->device->topology.ranks()}));
}

detail::BusyCycles detail::busy_cycles(const Run& run) {
    const Access access(Internals::run_of(run));
    return Internals::run_of(run).busy_cycles();
}

}  // namespace sunfleck
