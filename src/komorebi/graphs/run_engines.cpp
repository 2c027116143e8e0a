// The calls of Run that drive graphs and streams.
#include <fmt/format.h>

#include "komorebi/graphs/card_engines.hpp"
#include "komorebi/live_run.hpp"

namespace sunfleck {
namespace {

namespace costs = blackhole::costs;
using detail::Cycles;
using detail::LiveRun;
using engines::Reason;
using Kind = engines::Event::Kind;

std::string text_of(const std::exception_ptr& failure) {
    try {
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
        return error.what();
    }
}

/// The host decides: it submits what the interpreter asks for, and waits when that must.
class HostFeed {
public:
    HostFeed(LiveRun& run, uint32_t island, std::span<const std::byte> encoded,
             std::span<const uint32_t> registers, double timeout)
        : run_(run),
          island_(island),
          ledger_(run.island(island).ledger),
          script_(
              std::make_shared<const engines::detail::Script>(engines::detail::decode(encoded))),
          interpreter_(script_, engines::detail::first_registers(*script_, registers),
                       run.device->topology.ranks()),
          timeout_(timeout),
          until_(run.host_time() + detail::cycles_of(timeout, "timeout")) {}

    engines::Outcome run() {
        constexpr uint32_t kStepsPerCallback = 1 << 16;
        for (uint32_t steps = 1; outcome_.events.empty() || !outcome_.events.back().is_last();
             ++steps) {
            auto request = interpreter_.step(ticks());
            if (auto* command = std::get_if<engines::Submitted>(&request)) {
                command->handle = run_.submit(island_, detail::job_of(*command, *script_));
                unfinished_.push_back(outcome_.commands.size());
                outcome_.commands.push_back(std::move(*command));
            } else if (const auto* event = std::get_if<engines::Event>(&request)) {
                outcome_.events.push_back(*event);
            } else if (interpreter_.is_waiting()) {
                await_one();
            } else if (steps % kStepsPerCallback == 0 && run_.device->options.on_wait) {
                run_.device->options.on_wait();
            }
        }
        outcome_.runs = interpreter_.runs();
        return std::move(outcome_);
    }

private:
    uint64_t ticks() const { return run_.host_time() / costs::kCyclesPerTick; }

    /// The unfinished command whose event came first, or the end.
    std::vector<size_t>::iterator first_with_event() {
        const auto time_of = [&](size_t index) {
            const detail::CommandLedger::Record& record =
                ledger_.record(outcome_.commands[index].handle);
            return record.event ? record.time : detail::kNever;
        };
        const auto first =
            std::min_element(unfinished_.begin(), unfinished_.end(),
                             [&](size_t a, size_t b) { return time_of(a) < time_of(b); });
        return time_of(*first) != detail::kNever ? first : unfinished_.end();
    }

    std::vector<Handle> pending() const {
        std::vector<Handle> handles;
        handles.reserve(unfinished_.size());
        for (const size_t index : unfinished_) {
            handles.push_back(outcome_.commands[index].handle);
        }
        return handles;
    }

    void await_one() {
        try {
            const Cycles left = until_ - std::min(until_, run_.host_time());
            const uint64_t events = ledger_.totals().events;
            const bool has_one = first_with_event() != unfinished_.end();
            run_.wait(
                1e-6 * static_cast<double>(left) / costs::kCyclesPerMicrosecond,
                [&] {
                    return has_one || (ledger_.totals().events != events &&
                                       first_with_event() != unfinished_.end());
                },
                [&] { return pending(); });
        } catch (const WaitTimeout& error) {
            WaitTimeout timed_out(
                fmt::format("the host-fed graph or stream was not done after {:.10g} s of card "
                            "time; the commands that it has submitted go on",
                            timeout_));
            timed_out.pending = error.pending;
            throw timed_out;
        } catch (const CommandTimeout& error) {
            return miss_deadline(error);
        }
        const auto first = first_with_event();
        engines::Submitted& command = outcome_.commands[*first];
        unfinished_.erase(first);
        const Event event = ledger_.record(command.handle).event.value();
        const std::exception_ptr failure = ledger_.record(command.handle).failure;
        ledger_.forget(command.handle);
        if (event.kind != Event::Kind::kDone) {
            interpreter_.withdraw(command.flags);
            interpreter_.fail(failure ? Reason::kDeadline : Reason::kTemplate, command.node);
            if (failure) {
                run_.device->log(text_of(failure));
            }
        } else {
            command.first = event.auxiliary;
            interpreter_.finish(command.node, command.flags, event.result.value_or(0));
        }
    }

    /// The outcome has no room for the report of the hang, so it goes to the log.
    void miss_deadline(const CommandTimeout& error) {
        for (const size_t index : unfinished_) {
            if (const engines::Submitted& command = outcome_.commands[index];
                command.handle == error.handle) {
                outcome_.events.push_back(
                    interpreter_.abandon(Reason::kDeadline, command.node, ticks()));
                return run_.device->log(error.what());
            }
        }
        throw;  // Another's command has ended the run.
    }

    LiveRun& run_;
    const uint32_t island_;
    detail::CommandLedger& ledger_;
    const std::shared_ptr<const engines::detail::Script> script_;
    engines::detail::Interpreter interpreter_;
    const double timeout_;
    const Cycles until_;
    engines::Outcome outcome_;
    /// Indices of commands in the outcome.
    std::vector<size_t> unfinished_;
};

using detail::LiveAccess;

/// Makes a call that reaches the dispatcher at the given time, behind the commands before it.
template <class Call>
Handle tell_card(LiveRun& run, Call call) {
    const LiveAccess access(run);
    run.store();
    const Handle handle = call(run.host_time() + costs::kHostLatency);
    run.replan();
    return handle;
}

}  // namespace

engines::Outcome Run::run_hostfed(std::span<const std::byte> encoded,
                                  std::span<const uint32_t> registers, double timeout) {
    const LiveAccess access(*run_);
    return HostFeed(*run_, island_, encoded, registers, timeout).run();
}

engines::Upload Run::upload(std::span<const std::byte> encoded) {
    const LiveAccess access(*run_);
    return run_->island(island_).engines.upload(encoded);
}

void Run::release(engines::Upload upload) {
    const detail::Device::Access access(*run_->device, true);
    run_->island(island_).engines.release(upload);
}

Handle Run::start(engines::Upload upload, std::span<const uint32_t> registers,
                  std::optional<bool> kept) {
    return tell_card(*run_, [&](Cycles time) {
        return run_->island(island_).engines.start(upload, registers, kept, time);
    });
}

Handle Run::restart(uint32_t req, std::span<const uint32_t> registers) {
    return tell_card(*run_, [&](Cycles time) {
        return run_->island(island_).engines.restart(req, registers, time);
    });
}

void Run::cancel(Handle handle) {
    tell_card(*run_, [&](Cycles time) {
        run_->island(island_).engines.cancel(handle, time);
        return handle;
    });
}

std::vector<engines::Event> Run::engine_events(Handle handle) const {
    const detail::Device::Access access(*run_->device, true);
    return run_->island(island_).engines.events_of(handle);
}

std::vector<engines::Event> Run::wait_engine(Handle handle, double timeout) {
    const detail::Device::Access access(*run_->device, true);
    detail::CardEngines& card = run_->island(island_).engines;
    card.events_of(handle);
    std::string report;
    try {
        run_->wait(
            timeout, [&] { return !card.is_running(handle); }, [&] { return std::vector{handle}; });
    } catch (const WaitTimeout&) {
        EngineTimeout timed_out(
            fmt::format("the graph or stream was not done after {:.10g} s of card time; it goes "
                        "on, and can be waited for again or cancelled",
                        timeout));
        timed_out.pending = {handle};
        throw timed_out;
    } catch (const CommandTimeout& error) {
        if (card.is_running(handle)) {
            throw;
        }
        report = std::string("\n") + error.what();
    }
    if (const std::exception_ptr failure = card.failure_of(handle)) {
        report = "\n" + text_of(failure);
    }
    std::vector<engines::Event> events = card.events_of(handle);
    card.forget(handle);
    if (events.back().kind == Kind::kError) {
        EngineError error(engines::detail::text_of(events.back()) + report);
        error.event = events.back();
        error.earlier.assign(events.begin(), events.end() - 1);
        throw error;
    }
    return events;
}

}  // namespace sunfleck
