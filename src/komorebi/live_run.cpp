#include "komorebi/live_run.hpp"

#include <fmt/format.h>
#include <cstring>

#include "komorebi/core_state.hpp"
#include "komorebi/failure_report.hpp"
#include "komorebi/trace.hpp"

namespace sunfleck::detail {
namespace {

namespace costs = blackhole::costs;

/// If nothing is due for so long after a timeout, the report says where the kernels are.
constexpr Cycles kStallCycles = 1 << 18;

/// Why a late command ends the run, or nothing.
std::string recovery_refusal(std::span<const PlacedProgram> placed, const LoadOptions& options) {
    // A thread expects an event for a late command.
    if (!options.recover.value_or(follows_later_release() || Threads::program_of(placed))) {
        return options.recover
                   ? "recover=False"
                   : "recover=True is not given, which is the default with SUNFLECK_KOMOREBI=0.6";
    }
    return std::ranges::all_of(placed, [](const PlacedProgram& each) { return each.program.guard; })
               ? ""
               : "the program has guard=False";
}

/// In the later release, recover=False only forbids resets.
bool gives_commands_up(std::span<const PlacedProgram> placed, LoadOptions options) {
    options.recover = follows_later_release() ? true : options.recover;
    return recovery_refusal(placed, options).empty();
}

uint32_t depth_of(std::span<const PlacedProgram> placed, const LoadOptions& options) {
    return options.depth.value_or(
        std::ranges::max_element(placed, {}, [](const PlacedProgram& each) {
            return each.program.depth;
        })->program.depth);
}

}  // namespace

LiveRun::LiveRun(const std::shared_ptr<Device>& owner, std::span<const PlacedProgram> placed,
                 const LoadOptions& options)
    : device(owner),
      installation(device, placed, options, gives_commands_up(placed, options)),
      commands(installation.programs(), device->topology.ranks(), installation.first_holdings(),
               device->options.islands.has_value()),
      dispatchers(*device,
                  {.depth = depth_of(placed, options),
                   .deadline = cycles_of(options.deadline, "deadline"),
                   .start_limit = limit_of(options.start, "start"),
                   .journals_results = device->is_checked()},
                  installation.first_holdings()),
      recovery(dispatchers,
               {[this](uint32_t rank) { return state_of_rank(rank); },
                [this](uint32_t rank) {
                    load_->restart(installation.images()[rank]);
                    initialise(rank);
                }},
               gives_commands_up(placed, options) ? "" : recovery_refusal(placed, options),
               dispatchers.holdings.can_change() ? "the run's groups can switch program"
                                                 : recovery_refusal(placed, options)),
      name_(placed[0].program.name),
      driver_(*device, name_) {
    if (const std::optional<Dynamic>& dynamic = placed[0].program.messages) {
        messages_.emplace(dispatchers, *dynamic);
    }
    if (const auto with_threads = Threads::program_of(placed)) {
        threads_.emplace(device,
                         ThreadSurroundings{dispatchers, static_cast<uint32_t>(placed.size()),
                                            messages_ ? &*messages_ : nullptr, installation.inbox(),
                                            cycles_of(options.wait, "wait")},
                         placed, *with_threads);
        commands.checks_programs = !dispatchers.holdings.can_change();
    }
    // Of two agents that are ready, the earlier goes first.
    for (Dispatcher& each : dispatchers.all()) {
        Island& own = islands_.emplace_back(device->topology.ranks());
        each.add(own.ledger);
        if (messages_) {
            each.add(*messages_);
        }
        each.add(own.engines);
        if (dispatchers.all().size() > 1) {
            each.add(forwarder_);
        }
        if (threads_) {
            each.add(threads_->desk());
        }
        each.add(recovery);
    }
}

std::shared_ptr<LiveRun> LiveRun::start(const std::shared_ptr<Device>& device,
                                        std::span<const PlacedProgram> placed,
                                        const LoadOptions& options) {
    const Cycles limit = limit_of(options.start, "start");
    auto run = std::make_shared<LiveRun>(device, placed, options);
    run->load_.emplace(*device, run->name_, run->installation.images());
    const TracePlace trace = run->installation.trace();
    for (uint32_t rank = 0; rank < device->topology.ranks(); ++rank) {
        std::memset(core_of(*device, rank).l1(trace.address), 0,
                    trace.sequences * sizeof(Trace::Record));
        run->initialise(rank);
    }
    device->tenants.push_back(run);
    try {
        run->await_start(limit);
    } catch (...) {
        run->drop();
        throw;
    }
    return run;
}

void LiveRun::initialise(uint32_t rank) {
    installation.initialise(core_of(*device, rank));
    if (threads_) {
        threads_->initialise(core_of(*device, rank));
    }
}

void LiveRun::note_joinings() {
    for (uint32_t rank = 0; rank < device->topology.ranks(); ++rank) {
        installation.update_joinings(core_of(*device, rank));
    }
}

Threads& LiveRun::threads() {
    if (!threads_) {
        throw Error("the run has no thread; declare one with program.thread() before the load");
    }
    return *threads_;
}

void LiveRun::require_live() const {
    if (!live_ || exiting_) {
        throw Error("the run is stopped");
    }
}

void LiveRun::await_start(Cycles limit) {
    if (!advance(limit, [&] {
            return std::ranges::all_of(dispatchers.all(), &Dispatcher::all_checked_in);
        })) {
        std::vector<unsigned> late = load_->cores();
        std::erase_if(late, [&](unsigned core) {
            return control_of(device->system().core(core)).magic == km::detail::kMagic;
        });
        fail_with_hang("start",
                       std::make_exception_ptr(StartError(
                           name_ +
                           ": the kernels did not start; each must make its role (km::Reader, "
                           "km::Writer, km::Compute) and call run()" +
                           whereabouts_of(*device, late).text())));
    }
    host_time_ = dispatchers.free_at() + costs::kHostLatency;
    if (threads_) {
        threads_->start(host_time_);
    }
}

Handle LiveRun::submit(uint32_t island, Job job) {
    job.island = island;
    islands_[island].ledger.enter(job);
    is_forsaken_ = false;
    return unsent_.emplace_back(std::move(job)).handle;
}

std::vector<CommandPart> LiveRun::submit_parts(Job job) {
    std::vector<uint32_t> holders = dispatchers.islands_of(job);
    holders.resize(std::max<size_t>(holders.size(), 1));
    job.family = holders.size() > 1 ? dispatchers.new_family() : 0;
    std::vector<CommandPart> parts;
    parts.reserve(holders.size());
    for (const uint32_t holder : holders) {
        parts.push_back({holder, submit(holder, job)});
    }
    return parts;
}

void LiveRun::store() {
    // The host has seen what every island has done so far, and that orders its next commands.
    for (const Dispatcher& from : dispatchers.all()) {
        for (const Dispatcher& to : dispatchers.all()) {
            if (&from != &to && !unsent_.empty()) {
                device->card().observers().tell(&blackhole::Observer::relayed, from.tile(),
                                                to.tile());
            }
        }
    }
    for (Job& job : std::exchange(unsent_, {})) {
        host_time_ += device->options.islands ? costs::kHostPart : 0;
        job.arrives_at = host_time_ + costs::kHostLatency;
        Dispatcher& dispatcher = dispatchers[job.island];
        dispatcher.submit(std::move(job));
    }
}

Event LiveRun::take(uint32_t island, Handle handle) {
    CommandLedger& ledger = islands_[island].ledger;
    const CommandLedger::Record& record = ledger.record(handle);
    if (const std::exception_ptr given_up = record.failure) {
        ledger.forget(handle);
        is_forsaken_ = true;
        std::rethrow_exception(given_up);
    }
    if (record.event.value().kind == Event::Kind::kTimeout &&
        !ledger.issue_of(handle).is_for_thread()) {
        std::rethrow_exception(failure_);
    }
    return ledger.take_event(handle);
}

bool LiveRun::advance(Cycles until, const std::function<bool()>& done) {
    bool finished = false;
    try {
        finished = driver_.advance(dispatchers, until,
                                   [&] { return dispatchers.missed() != nullptr || done(); });
    } catch (const KernelFailed&) {
        fail("fault", std::current_exception());
    } catch (const WallLimitExceeded&) {
        fail_with_hang("wall_limit", std::current_exception());
    }
    if (dispatchers.missed() != nullptr) {
        fail_at_deadline();
    }
    return finished;
}

bool LiveRun::wait_up_to(Cycles cycles, const std::function<bool()>& done) {
    if (live_) {
        store();
    }
    if (done()) {
        return true;
    }
    if (!live_) {
        failure_ ? std::rethrow_exception(failure_) : throw Error("the run is stopped");
    }
    const Cycles until = host_time_ + cycles;
    const bool is_done = advance(until, done);
    const Cycles latest = std::max(dispatchers.free_at(), threads_ ? threads_->latest_return() : 0);
    host_time_ = is_done ? std::max(host_time_, latest + costs::kHostLatency) : until;
    return is_done;
}

void LiveRun::wait(double timeout, const std::function<bool()>& done,
                   const std::function<std::vector<Handle>()>& pending) {
    if (wait_up_to(cycles_of(timeout, "timeout"), done)) {
        return;
    }
    const bool has_stalled =
        std::min(device->system().next_time(), dispatchers.next_time()) > host_time_ + kStallCycles;
    throw wait_timeout(*device, pending(), timeout,
                       has_stalled ? std::span(load_->cores()) : std::span<const unsigned>());
}

void LiveRun::drain(double timeout) {
    const auto is_idle = [](const Dispatcher& each) {
        return std::ranges::all_of(each.agents(), &Dispatcher::Agent::is_idle);
    };
    wait(
        timeout, [&] { return std::ranges::all_of(dispatchers.all(), is_idle); },
        [&] {
            std::vector<Handle> handles;
            for (const Dispatcher& each : dispatchers.all()) {
                for (const Dispatcher::Agent* agent : each.agents()) {
                    std::ranges::copy(agent->unfinished(), std::back_inserter(handles));
                }
            }
            std::sort(handles.begin(), handles.end());
            // If they have all been forgotten, the last stands for them.
            return handles.empty() ? std::vector<Handle>{islands_[0].ledger.next_handle() - 1}
                                   : handles;
        });
}

// A script sleeps before it looks, and a sleep passes no card time. The steps grow, so that a short
// deadline is seen before it is passed.
void LiveRun::settle() {
    for (Cycles step = 2 * costs::kHostLatency; step < kLongestRest && live_; step *= 2) {
        store();
        if (dispatchers.next_deadline() <= host_time_ + 2 * step) {
            return;
        }
        wait_up_to(step, [] { return false; });
    }
}

void LiveRun::pass_through_cores(uint32_t handler, double timeout) {
    for (const auto& [holder, handle] :
         submit_parts({.handler = handler, .group = {0, device->topology.ranks()}})) {
        CommandLedger& ledger = islands_[holder].ledger;
        const Handle own = handle;
        wait(
            timeout, [&] { return ledger.event_of(own).has_value(); },
            [&] { return std::vector{own}; });
        take(holder, own);
    }
}

void LiveRun::transfer(uint64_t bytes, bool writes, bool is_plain) {
    if (!follows_later_release() || exiting_ || (!device->options.channel && is_plain)) {
        return;
    }
    if (!device->options.channel) {
        throw ChannelError(
            "during a run, a partial write and a read of an L1 tensor need the host channel; leave "
            "out channel=0, which SUNFLECK_KOMOREBI=0.1 ignores");
    }
    pass_through_cores(writes ? KM_HANDLER_HOST_WRITE : KM_HANDLER_HOST_READ, 10);
    const double rate =
        writes ? costs::kChannelWriteBytesPerCycle : costs::kChannelReadBytesPerCycle;
    wait_up_to(costs::kChannelCall + static_cast<Cycles>(static_cast<double>(bytes) / rate),
               [] { return false; });
}

Cycles LiveRun::reset_core(uint32_t rank, double timeout) {
    const Dispatcher& dispatcher = dispatchers[device->topology.card_of_rank(rank)];
    const auto holds_it = [&](const std::optional<Dispatcher::Slot>& slot) {
        return slot && slot->job.group.overlaps({rank, 1});
    };
    if (dispatchers.holdings.can_change()) {
        throw std::invalid_argument(
            "no core can be reset in a run whose groups can switch program");
    }
    if (rank >= device->topology.ranks()) {
        throw std::invalid_argument(
            fmt::format("core {} is not one of {} ranks", rank, device->topology.ranks()));
    }
    store();
    if (std::ranges::any_of(dispatcher.slots(), holds_it)) {
        throw Error(fmt::format(
            "a command is in flight on core {}; wait for it, or for its deadline, before the reset",
            rank));
    }
    const Cycles began = host_time_;
    recovery.reset(rank);
    const Cycles least = recovery.refusal().empty() ? costs::kCoreReset : costs::kHostReset;
    wait_up_to(least, [] { return false; });
    if (!wait_up_to(cycles_of(timeout, "timeout"), [&] {
            return control_of(core_of(*device, rank)).magic == km::detail::kMagic;
        })) {
        throw StartError(fmt::format("the kernels of core {} did not start again{}", rank,
                                     whereabouts({rank, 1})));
    }
    return host_time_ - began;
}

CoreState LiveRun::state_of_rank(uint32_t rank) const {
    const blackhole::Tensix& core = core_of(*device, rank);
    CoreState state = state_of(core);
    for (const Dispatcher::Agent* each : dispatchers.all()[core.card].agents()) {
        each->complete(state);
    }
    constexpr size_t kLatestTraced = 4;
    const auto records = installation.trace().records_of(core);
    for (auto record = records.rbegin();
         record != records.rend() && state.trace.size() < kLatestTraced; ++record) {
        if (*record != Trace::Record{}) {
            state.trace.insert(state.trace.begin(), *record);
        }
    }
    return state;
}

std::vector<CoreState> LiveRun::core_states() const {
    if (!live_) {
        return final_states_;
    }
    std::vector<CoreState> states;
    for (uint32_t rank = 0; rank < device->topology.ranks(); ++rank) {
        states.push_back(state_of_rank(rank));
    }
    return states;
}

std::string LiveRun::whereabouts(layout::Group ranks) const {
    std::vector<unsigned> cores = load_->cores();
    std::erase_if(cores, [&](unsigned core) {
        return !ranks.overlaps({device->system().core(core).rank, 1});
    });
    return whereabouts_of(*device, cores).text() + dispatchers.whereabouts();
}

BusyCycles LiveRun::busy_cycles() const {
    if (!live_) {
        return final_busy_cycles_;
    }
    BusyCycles busy;
    for (const unsigned core : load_->cores()) {
        const auto cpus = device->system().core(core).cpus();
        std::transform(cpus.begin(), cpus.end(), busy.emplace_back().begin(),
                       std::mem_fn(&blackhole::Processor::busy_cycles));
    }
    return busy;
}

}  // namespace sunfleck::detail
