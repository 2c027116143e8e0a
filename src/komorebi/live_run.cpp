#include "komorebi/live_run.hpp"

#include <cstring>

#include "komorebi/core_state.hpp"
#include "komorebi/failure_report.hpp"
#include "komorebi/trace.hpp"

namespace sunfleck::detail {
namespace {

namespace costs = blackhole::costs;

// After the stop flag, kernels that are inside a loop get this long to come out and say where they
// gave up. It is shared among them, so that 120 endless loops take no longer than one.
constexpr double kGraceSeconds = 3;
constexpr Cycles kLeastGrace = 1 << 18;
constexpr uint64_t kMostGraceRounds = 100'000;

}  // namespace

LiveRun::LiveRun(std::shared_ptr<Device> owner, Setup setup)
    : device(std::move(owner)),
      ledger(setup.program, device->topology.grid.cores()),
      name_(setup.program.name),
      traced_sequences_(setup.options.trace),
      trace_address_(setup.trace_address),
      agents_(std::move(setup.agents)),
      dispatcher_(device->card(), {.depth = setup.options.depth.value_or(setup.program.depth),
                                   .deadline = cycles_of(setup.options.deadline, "deadline"),
                                   .start_limit = limit_of(setup.options.start, "start"),
                                   .journals_results = device->is_checked()}),
      driver_(*device, name_) {
    dispatcher_.add(ledger);
    for (const std::unique_ptr<Dispatcher::Agent>& each : agents_) {
        dispatcher_.add(*each);
    }
}

std::shared_ptr<LiveRun> LiveRun::start(std::shared_ptr<Device> device, Setup setup,
                                        const ImagePlan& plan) {
    const Cycles limit = limit_of(setup.options.start, "start");
    auto run = std::make_shared<LiveRun>(std::move(device), std::move(setup));
    for (const unsigned core : run->load_.emplace(*run->device, plan).cores()) {
        std::memset(run->device->card().core(core).l1(run->trace_address_), 0, plan.extra_bytes);
    }
    run->device->tenants.push_back(run);
    try {
        run->await_start(limit);
    } catch (...) {
        run->drop();
        throw;
    }
    return run;
}

void LiveRun::require_live() const {
    if (!live_ || exiting_) {
        throw Error("the run is stopped");
    }
}

void LiveRun::await_start(Cycles limit) {
    if (!advance(limit, [&] { return dispatcher_.all_checked_in(); })) {
        std::vector<unsigned> late = load_->cores();
        std::erase_if(late, [&](unsigned core) {
            return control_of(device->card(), core).magic == km::detail::kMagic;
        });
        fail_with_hang("start",
                       std::make_exception_ptr(StartError(
                           name_ +
                           ": the kernels did not start; each must make its role (km::Reader, "
                           "km::Writer, km::Compute) and call run()" +
                           whereabouts_of(*device, late).text())));
    }
    host_time_ = dispatcher_.free_at() + costs::kHostLatency;
}

void LiveRun::store() {
    for (Job& job : ledger.take_unsent()) {
        job.arrives_at = host_time_ + costs::kHostLatency;
        dispatcher_.submit(std::move(job));
    }
}

Event LiveRun::take(Handle handle) {
    if (ledger.record(handle).event.value().kind == Event::Kind::kTimeout) {
        std::rethrow_exception(failure_);
    }
    return ledger.take(handle);
}

bool LiveRun::advance(Cycles until, const std::function<bool()>& done) {
    bool finished = false;
    try {
        finished =
            driver_.advance(dispatcher_, until, [&] { return dispatcher_.missed() || done(); });
    } catch (const KernelFailed&) {
        fail("fault", std::current_exception());
    } catch (const WallLimitExceeded&) {
        fail_with_hang("wall_limit", std::current_exception());
    }
    if (dispatcher_.missed()) {
        fail_at_deadline();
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
    const bool has_stalled =
        std::min(device->system().next_time(), dispatcher_.next_time()) > until + kLeastGrace;
    throw wait_timeout(*device, pending(), timeout,
                       has_stalled ? std::span(load_->cores()) : std::span<const unsigned>());
}

void LiveRun::drain(double timeout) {
    const std::vector<Dispatcher::Agent*>& agents = dispatcher_.agents();
    wait(
        timeout,
        [&] {
            return std::all_of(agents.begin(), agents.end(),
                               std::mem_fn(&Dispatcher::Agent::is_idle));
        },
        [&] {
            std::vector<Handle> handles;
            for (const Dispatcher::Agent* each : agents) {
                const std::vector<Handle> own = each->unfinished();
                handles.insert(handles.end(), own.begin(), own.end());
            }
            std::sort(handles.begin(), handles.end());
            // If they have all been forgotten, the last stands for them.
            return handles.empty() ? std::vector<Handle>{ledger.next_handle() - 1} : handles;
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
    if (const std::vector<unsigned> late = load_->unfinished_cores(); !late.empty()) {
        fail_with_hang("grid_timeout", std::make_exception_ptr(GridTimeout(
                                           name_ + ": the kernels did not return after the stop" +
                                           whereabouts_of(*device, late).text())));
    }
    try {
        load_->report_leftover_pages();
    } catch (const KernelFailed&) {
        fail("fault", std::current_exception());
    }
    end("none");
}

void LiveRun::abort() {
    if (live_) {
        let_kernels_leave(km::detail::kEndAborted, kLeastGrace / 16);
        end("aborted");
    }
}

void LiveRun::let_kernels_leave(uint32_t reason, Cycles grace) {
    const Cycles now = std::max(driver_.now(), dispatcher_.free_at());
    dispatcher_.send_stop(now, reason);
    try {
        Peer nobody;
        driver_.advance(
            nobody, now + grace, [] { return false; }, kMostGraceRounds);
    } catch (const Error&) {
        // What goes wrong on the way out must not hide why the run is ending.
    } catch (...) {
        end("aborted");
        throw;
    }
}

void LiveRun::fail_at_deadline() {
    const DeadlineReport report(*device, dispatcher_);
    const Cycles grace =
        cycles_of(std::min(kGraceSeconds, device->options.grid_timeout), "grid_timeout");
    let_kernels_leave(km::detail::kEndGaveUp,
                      std::max(kLeastGrace, grace / std::max<size_t>(load_->running_cpus(), 1)));
    fail_with_hang("deadline", report.error(core_states()));
}

void LiveRun::fail_with_hang(const char* error_name, const std::exception_ptr& failure) {
    try {
        fail(error_name, failure);
    } catch (const std::exception& error) {
        device->note_error({.rule = "hang", .message = error.what()});
        throw;
    }
}

void LiveRun::fail(const char* error_name, std::exception_ptr failure) {
    failure_ = std::move(failure);
    end(error_name);
    std::rethrow_exception(failure_);
}

void LiveRun::end(const char* error_name) {
    if (!live_) {
        return;
    }
    result_ = ledger.totals();
    result_.error_name = error_name;
    result_.max_busy = dispatcher_.most_in_flight();
    final_states_ = core_states();
    final_busy_cycles_ = busy_cycles();
    if (traced_sequences_ != 0) {
        trace_ = read_trace(device->card(), ledger, trace_address_, traced_sequences_);
    }
    live_ = false;
    for (Dispatcher::Agent* each : dispatcher_.agents()) {
        each->on_end();
    }
    load_.reset();
    std::erase_if(device->tenants,
                  [&](const std::shared_ptr<Tenant>& tenant) { return tenant.get() == this; });
}

std::vector<CoreState> LiveRun::core_states() const {
    if (!live_) {
        return final_states_;
    }
    std::vector<CoreState> states;
    for (const unsigned core : load_->cores()) {
        states.push_back(state_of(device->card(), core));
        for (const Dispatcher::Agent* each : dispatcher_.agents()) {
            each->complete(states.back());
        }
    }
    return states;
}

BusyCycles LiveRun::busy_cycles() const {
    if (!live_) {
        return final_busy_cycles_;
    }
    BusyCycles busy;
    for (const unsigned core : load_->cores()) {
        const auto cpus = device->card().core(core).cpus();
        std::transform(cpus.begin(), cpus.end(), busy.emplace_back().begin(),
                       std::mem_fn(&blackhole::Processor::busy_cycles));
    }
    return busy;
}

}  // namespace sunfleck::detail
