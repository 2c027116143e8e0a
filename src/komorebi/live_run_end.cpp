// The ways in which a run ends: a stop, an abort and a failure.
#include <fmt/format.h>

#include "komorebi/core_state.hpp"
#include "komorebi/failure_report.hpp"
#include "komorebi/live_run.hpp"
#include "komorebi/trace.hpp"
#include "report/tally.hpp"

namespace sunfleck::detail {
namespace {

namespace costs = blackhole::costs;

// After the stop flag, kernels that are inside a loop get this long to come out and say where they
// gave up. It is shared among them, so that 120 endless loops take no longer than one.
constexpr double kGraceSeconds = 3;
constexpr Cycles kLeastGrace = 1 << 18;
constexpr uint64_t kMostGraceRounds = 100'000;

}  // namespace

void LiveRun::stop_threads(const std::vector<RunningThread*>& stopped) {
    const auto has_ended = [](const RunningThread* thread) { return thread->ended_at() != kNever; };
    for (RunningThread* thread : stopped) {
        thread->request_stop(host_time_ + costs::kHostLatency);
    }
    if (!wait_up_to(Threads::kTimeToStop,
                    [&] { return std::ranges::all_of(stopped, has_ended); })) {
        std::ranges::for_each(stopped, [](RunningThread* thread) { thread->remove(true); });
        replan();
    }
}

void LiveRun::stop(double timeout) {
    if (!live_) {
        return;
    }
    try {
        if (threads_) {
            const auto is_idle = [](const Island& each) { return each.ledger.is_idle(); };
            wait_up_to(cycles_of(timeout, "timeout"),
                       [&] { return std::ranges::all_of(islands_, is_idle); });
            // A script may have slept to let its threads finish, and a sleep passes no card time.
            const std::vector<RunningThread*> all = threads_->all();
            wait_up_to(kLongestRest, [&] {
                return std::ranges::count(all, kNever, &RunningThread::returned_at) == 0;
            });
            stop_threads(all);
        }
        drain(timeout);
    } catch (const WaitTimeout& error) {
        throw StopTimeout(error);
    }
    const Cycles limit = limit_of(device->options.grid_timeout, "grid_timeout");
    if (!std::exchange(exiting_, true)) {
        for (Dispatcher& each : dispatchers.all()) {
            each.send_exit(host_time_ + costs::kHostLatency, limit);
        }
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

void LiveRun::drop() {
    if (live_ &&
        !std::ranges::all_of(islands_, [](const Island& each) { return each.ledger.is_idle(); })) {
        report::tally(&report::Counts::unfinished);  // The card would have run those commands.
    }
    end("aborted");
}

void LiveRun::let_kernels_leave(uint32_t reason, Cycles grace) {
    const Cycles now = std::max(driver_.now(), dispatchers.free_at());
    if (threads_) {
        threads_->on_end();
    }
    for (Dispatcher& each : dispatchers.all()) {
        each.send_stop(now, reason);
    }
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
    const Dispatcher& late = *dispatchers.missed();
    const bool runs_messages =
        std::ranges::any_of(late.agents(), [&](const Dispatcher::Agent* agent) {
            return agent->runs_alone(late.slot(*late.missed())->job);
        });
    const auto [report, advice] =
        recovery.defeat()
            ? *recovery.defeat()
            : std::pair(DeadlineReport(dispatchers, late, *late.missed()),
                        runs_messages
                            ? ""
                            : fmt::format("\nThe run has ended, since {}.", recovery.refusal()));
    const Cycles grace =
        cycles_of(std::min(kGraceSeconds, device->options.grid_timeout), "grid_timeout");
    let_kernels_leave(km::detail::kEndGaveUp,
                      std::max(kLeastGrace, grace / std::max<size_t>(load_->running_cpus(), 1)));
    fail_with_hang("deadline", report.error(core_states(), advice));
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
    for (const Dispatcher& each : dispatchers.all()) {
        Island& own = islands_[each.island];
        own.result = own.ledger.totals();
        own.result.error_name = error_name;
        own.result.max_busy = each.most_in_flight();
        own.result.commands += exiting_ && follows_later_release() ? 1 : 0;
        std::ranges::for_each(each.agents(),
                              [&](const Dispatcher::Agent* agent) { agent->complete(own.result); });
        if (installation.trace().sequences != 0) {
            own.trace = read_trace(*device, each.ranks, own.ledger, installation.trace());
        }
    }
    final_states_ = core_states();
    final_busy_cycles_ = busy_cycles();
    live_ = false;
    if (threads_) {
        threads_->on_end();
    }
    installation.release();
    load_.reset();
    std::erase_if(device->tenants,
                  [&](const std::shared_ptr<Tenant>& tenant) { return tenant.get() == this; });
}

}  // namespace sunfleck::detail
