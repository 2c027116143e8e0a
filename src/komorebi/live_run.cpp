#include "komorebi/live_run.hpp"

#include "blackhole/observe/whereabouts.hpp"
#include "report/journal.hpp"

namespace sunfleck::detail {
namespace {

namespace costs = blackhole::costs;
using std::to_string;
using State = engine::Cpu::State;

// After the stop flag, kernels that are inside a loop get this long to come out and say where they
// gave up. It is shared among them, so that 120 endless loops take no longer than one.
constexpr double kGraceSeconds = 3;
constexpr Cycles kLeastGrace = 1 << 18;
constexpr uint64_t kMostGraceRounds = 100'000;

struct Nobody final : Peer {
    std::optional<Deadline> deadline_of(unsigned /*core*/) const override { return std::nullopt; }
};

}  // namespace

LiveRun::LiveRun(std::shared_ptr<Device> owner, const Program& program, const LoadOptions& options,
                 uint32_t trace_address, std::unique_ptr<Allocation> queues)
    : device(std::move(owner)),
      driver(*device, program.name),
      engines(device->grid.cores()),
      program_{.name = program.name, .handlers = program.handlers},
      traced_sequences_(options.trace),
      trace_address_(trace_address),
      dispatcher_(device->card(), *this, options.depth.value_or(program.depth),
                  cycles_of(options.deadline, "deadline"), limit_of(options.start, "start")) {
    if (program.messages) {
        dispatcher_.add(messages_.emplace(device->card(), *program.messages, std::move(queues)));
    }
    dispatcher_.add(engines);
}

void LiveRun::require_live() const {
    if (!live_ || exiting_) {
        throw Error("the run is stopped");
    }
}

void LiveRun::await_start(Cycles limit) {
    if (!advance(limit, [&] { return dispatcher_.all_checked_in(); })) {
        std::vector<unsigned> late = driver.all_cores();
        std::erase_if(late,
                      [&](unsigned core) { return control(core).magic == km::detail::kMagic; });
        fail("start", std::make_exception_ptr(StartError(
                          program_.name +
                          ": the kernels did not start; each must make its role (km::Reader, "
                          "km::Writer, km::Compute) and call run()" +
                          driver.whereabouts(late))));
    }
    host_time_ = dispatcher_.free_at() + costs::kHostLatency;
}

Job LiveRun::job_of(const Command& command) const {
    require_live();
    const auto* name = std::get_if<std::string>(&command.handler);
    const uint32_t cores = device->grid.cores();
    Job job{
        .handler = name != nullptr ? program_.handler(*name) : std::get<uint32_t>(command.handler),
        .flags = (command.exclusive ? KM_FLAG_EXCLUSIVE : 0U) |
                 (command.result ? KM_FLAG_RESULT : 0U) | (command.queued ? KM_FLAG_QUEUE : 0U) |
                 (command.block.empty() ? 0U : KM_FLAG_BLOCK),
        .group = command.group.value_or(layout::Group{0, cores}),
        .block = command.block};
    job.group.first = command.queued ? 0 : job.group.first;
    if (job.handler > KM_HANDLER_USER_MAX) {
        throw std::invalid_argument("handler " + to_string(job.handler) +
                                    ": not NOP and not in 1..KM_HANDLER_USER_MAX");
    }
    if (job.group.count == 0 || uint64_t{job.group.first} + job.group.count > cores) {
        throw std::invalid_argument("group (" + to_string(job.group.first) + ", " +
                                    to_string(job.group.count) + ") is not inside " +
                                    to_string(cores) + " cores");
    }
    if (const size_t most = command.block.empty() ? KM_COMMAND_ARGS : 7;
        command.args.size() > most) {
        throw std::invalid_argument(to_string(command.args.size()) + " arguments; a command " +
                                    (command.block.empty() ? "" : "with a block ") + "has " +
                                    to_string(most));
    }
    if (command.block.size() > KM_BLOCK_BYTES_MAX) {
        throw std::invalid_argument("a block has 1 to 1024 bytes, not " +
                                    to_string(command.block.size()));
    }
    if (command.queued && command.exclusive) {
        throw std::invalid_argument(
            "a queued command gets free cores, and cannot be exclusive too");
    }
    std::copy(command.args.begin(), command.args.end(), job.args.begin());
    return job;
}

Handle LiveRun::submit(Job job) {
    job.handle = next_handle();
    const bool placed = (job.flags & KM_FLAG_QUEUE) == 0;
    issues_.push_back({0, static_cast<uint16_t>(job.group.first),
                       static_cast<uint16_t>(placed ? job.group.count : 0)});
    records[job.handle];
    return unsent_.emplace_back(std::move(job)).handle;
}

void LiveRun::store() {
    for (Job& job : std::exchange(unsent_, {})) {
        job.arrives_at = host_time_ + costs::kHostLatency;
        dispatcher_.submit(std::move(job));
    }
}

void LiveRun::on_issue(const Dispatcher::Slot& slot) {
    const layout::Group& group = slot.job.group;
    if (slot.job.engine == 0) {
        issues_[slot.job.handle - 1] = {slot.sequence, static_cast<uint16_t>(group.first),
                                        static_cast<uint16_t>(group.count)};
    }
    if (messages_) {
        messages_->on_issue(slot);
    }
    first_issue_ = std::min(first_issue_, slot.issued_at);
    ++result.commands;
}

void LiveRun::on_mail(const blackhole::DispatcherMail& mail) {
    if (messages_) {
        messages_->on_mail(mail);
    }
}

void LiveRun::on_event(const Job& job, const Event& event, Cycles time) {
    result.last = (time - std::min(time, first_issue_)) / costs::kCyclesPerTick;
    if (messages_ && event.kind == Event::Kind::kDone) {
        messages_->on_retire(job);
    }
    if (job.engine != 0) {
        return engines.on_event(job, event, time);
    }
    if (const auto found = records.find(event.handle); found != records.end()) {
        found->second = {event, time};
    }
    ++result.events;
}

const LiveRun::Record& LiveRun::record(Handle handle) const {
    const auto found = records.find(handle);
    if (found == records.end()) {
        issue_of(handle);
        throw std::invalid_argument("handle " + to_string(handle) +
                                    " has already been returned or forgotten");
    }
    return found->second;
}

const LiveRun::Issue& LiveRun::issue_of(Handle handle) const {
    if (handle == 0 || handle > issues_.size()) {
        throw std::invalid_argument("handle " + to_string(handle) + " was never submitted");
    }
    return issues_[handle - 1];
}

Event LiveRun::take(Handle handle) {
    const Event event = record(handle).event.value();
    if (event.kind == Event::Kind::kTimeout) {
        std::rethrow_exception(failure_);
    }
    records.erase(handle);
    if (event.kind == Event::Kind::kRejected) {
        const bool is_full = event.auxiliary == Dispatcher::kReasonQueueFull;
        CommandRejected rejected("command " + to_string(handle) + " was rejected " +
                                 (is_full ? "(queue): 64 queued commands were waiting already; "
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

bool LiveRun::advance(Cycles until, const std::function<bool()>& done) {
    bool finished = false;
    try {
        finished =
            driver.advance(dispatcher_, until, [&] { return dispatcher_.missed() || done(); });
    } catch (const KernelFailed&) {
        fail("fault", std::current_exception());
    } catch (const WallLimitExceeded&) {
        fail("wall_limit", std::current_exception());
    }
    if (const std::optional<uint32_t> slot = dispatcher_.missed()) {
        fail_at_deadline(*slot);
    }
    return finished;
}

void LiveRun::wait(double timeout, const std::function<bool()>& done,
                   const std::function<std::vector<Handle>()>& pending) {
    const Cycles until = host_time_ + cycles_of(timeout, "timeout");
    if (live_) {
        store();
    }
    if (done()) {
        return;
    }
    if (!live_) {
        failure_ ? std::rethrow_exception(failure_) : throw Error("the run is stopped");
    }
    if (advance(until, done)) {
        host_time_ = std::max(host_time_, dispatcher_.free_at() + costs::kHostLatency);
        return;
    }
    host_time_ = until;
    const std::vector<Handle> handles = pending();
    std::string message =
        "command " + to_string(handles.at(0)) +
        (handles.size() > 1 ? " and " + to_string(handles.size() - 1) + " more" : "") +
        " not done after " + number_text(timeout) +
        " s of card time; it goes on, and can be waited for again";
    if (std::min(device->card().next_time(), dispatcher_.next_time()) > until + kLeastGrace) {
        const blackhole::Whereabouts whereabouts(device->card(), driver.all_cores());
        message += whereabouts.is_deadlock() ? "\nDeadlock:" + whereabouts.text() : "";
    }
    WaitTimeout timed_out(message);
    timed_out.pending = handles;
    throw timed_out;
}

void LiveRun::drain(double timeout) {
    wait(
        timeout, [&] { return result.events == issues_.size() && engines.is_idle(); },
        [&] {
            std::vector<Handle> handles = engines.running();
            for (const auto& [handle, entry] : records) {
                if (!entry.event) {
                    handles.push_back(handle);
                }
            }
            std::sort(handles.begin(), handles.end());
            return handles.empty() ? std::vector<Handle>{issues_.size()} : handles;
        });
}

void LiveRun::stop(double timeout) {
    if (!live_) {
        return;
    }
    drain(timeout);
    const Cycles limit = limit_of(device->options.grid_timeout, "grid_timeout");
    if (!std::exchange(exiting_, true)) {
        dispatcher_.send_exit(host_time_ + costs::kHostLatency, limit);
    }
    advance(host_time_ + costs::kHostLatency + limit, [] { return false; });
    if (const std::vector<unsigned> late = cores_with_a_kernel_left(); !late.empty()) {
        fail("grid_timeout", std::make_exception_ptr(GridTimeout(
                                 program_.name + ": the kernels did not return after the stop" +
                                 driver.whereabouts(late))));
    }
    warn_of_leftover_pages(*device);
    end("none");
}

void LiveRun::abort() {
    if (live_) {
        let_kernels_leave(km::detail::kEndAborted, kLeastGrace / 16);
        end("aborted");
    }
}

void LiveRun::let_kernels_leave(uint32_t reason, Cycles grace) {
    const Cycles now = std::max(driver.now(), dispatcher_.free_at());
    dispatcher_.send_stop(now, reason);
    try {
        Nobody nobody;
        driver.advance(
            nobody, now + grace, [] { return false; }, kMostGraceRounds);
    } catch (const Error&) {
        // What goes wrong on the way out must not hide why the run is ending.
    } catch (...) {
        end("aborted");
        throw;
    }
}

void LiveRun::fail_at_deadline(uint32_t slot_index) {
    const Dispatcher::Slot slot = dispatcher_.slot(slot_index).value();
    const layout::Group& group = slot.job.group;
    std::vector<unsigned> silent;
    for (unsigned core = group.first; core < group.first + group.count; ++core) {
        if (static_cast<int32_t>(control(core).last_reported - slot.sequence) < 0) {
            silent.push_back(core);
        }
    }
    const blackhole::Whereabouts whereabouts(device->card(), silent);
    const std::string cause = messages_ ? messages_->explain(slot.sequence) : "";
    const bool messages_gave_up = messages_ && messages_->has_given_up();
    const Cycles grace =
        cycles_of(std::min(kGraceSeconds, device->options.grid_timeout), "grid_timeout");
    let_kernels_leave(km::detail::kEndGaveUp,
                      std::max(kLeastGrace, grace / std::max<size_t>(running_cpus(), 1)));

    const std::vector<CoreState> states = core_states();
    std::string message = (slot.job.engine == 0 ? "command " + to_string(slot.job.handle)
                                                : "a command of a graph or stream") +
                          " timed out: slot " + to_string(slot_index) + ", sequence " +
                          to_string(slot.sequence) + ", group first " + to_string(group.first) +
                          " count " + to_string(group.count) + "; not reported: ";
    constexpr size_t kMostListed = 12;
    for (size_t index = 0; index < std::min(silent.size(), kMostListed); ++index) {
        message += (index == 0 ? "" : "; ") + give_up_text(states[silent[index]]);
    }
    if (silent.size() > kMostListed) {
        message += "; and " + to_string(silent.size() - kMostListed) + " more cores";
    }
    message += cause;
    message += silent.empty() ? "none, but the acknowledgement came too late"
               : whereabouts.is_deadlock() && cause.empty()
                   ? "\nDeadlock:" + whereabouts.text()
                   : "\nAt the deadline:" + whereabouts.text();
    CommandTimeout timed_out(message, silent);
    timed_out.handle = slot.job.handle;
    timed_out.slot = slot_index;
    timed_out.sequence = slot.sequence;
    timed_out.first = group.first;
    timed_out.count = group.count;
    fail("deadline", messages_gave_up ? std::make_exception_ptr(MessagesGaveUp(timed_out))
                                      : std::make_exception_ptr(timed_out));
}

void LiveRun::fail(const char* error_name, std::exception_ptr failure) {
    failure_ = std::move(failure);
    end(error_name);
    try {
        std::rethrow_exception(failure_);
    } catch (const std::exception& error) {
        // The driver has recorded a fault, with its own rule.
        if (std::string_view(error_name) != "fault") {
            check::record({.rule = "hang", .message = error.what()});
        }
        throw;
    }
}

void LiveRun::end(const char* error_name) {
    if (!std::exchange(live_, false)) {
        return;
    }
    result.error_name = error_name;
    result.max_busy = dispatcher_.most_in_flight();
    final_states = core_states();
    trace = read_trace();
    if (messages_) {
        messages_->release_queues();
    }
    device->unload();
    device->run.reset();
}

size_t LiveRun::running_cpus() const {
    size_t count = 0;
    for (const unsigned core : driver.all_cores()) {
        count += device->card().core(core).count_in(State::kRunnable);
    }
    return count;
}

std::vector<unsigned> LiveRun::cores_with_a_kernel_left() const {
    std::vector<unsigned> cores = driver.all_cores();
    std::erase_if(cores, [&](unsigned core) { return device->card().core(core).has_finished(); });
    return cores;
}

}  // namespace sunfleck::detail
