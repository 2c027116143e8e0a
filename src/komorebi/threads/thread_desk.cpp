#include "komorebi/threads/thread_desk.hpp"

namespace sunfleck::detail {
namespace {

constexpr size_t kMostUnanswered = 8;

/// Without its block.
Job job_of(const RunningThread& thread, const ThreadCommands::Request& request) {
    return {.handle = request.handle,
            .handler = request.handler,
            .flags = request.flags,
            .group = request.group,
            .args = request.args,
            .program = request.program,
            .source = Job::Source::kThread,
            .engine = thread.number,
            .island = thread.island};
}

}  // namespace

std::optional<Refusal> ThreadDesk::refusal_of(const RunningThread& thread,
                                              const ThreadCommands::Request& request) const {
    const Job job = job_of(thread, request);
    const auto holds_block = [&](const blackhole::Cluster::Region& region) {
        return job.args[7] >= region.address && job.args[8] - 1 < KM_BLOCK_BYTES_MAX &&
               uint64_t{job.args[7]} + job.args[8] <= region.address + region.bytes;
    };
    if (job.handler > KM_HANDLER_USER_MAX && !request.is_the_librarys) {
        return kRefusedHandler;
    }
    if ((job.flags & ~(KM_FLAG_EXCLUSIVE | KM_FLAG_RESULT | KM_FLAG_QUEUE | KM_FLAG_BLOCK)) != 0 ||
        (job.is_queued() && (job.flags & KM_FLAG_EXCLUSIVE) != 0) ||
        ((job.flags & KM_FLAG_BLOCK) != 0 && std::ranges::none_of(thread.regions(), holds_block))) {
        return kRefusedFlags;
    }
    if (!job.thread() &&
        (job.group.count == 0 || uint64_t{job.is_queued() ? 0 : job.group.first} + job.group.count >
                                     around_.dispatchers.device.topology.ranks())) {
        return kRefusedGroup;
    }
    if (job.program >= around_.programs && !job.thread()) {
        return kRefusedProgram;
    }
    return thread.dispatcher().has_room_for(job) ? std::nullopt : std::optional(kRefusedBusy);
}

ThreadDesk::Due ThreadDesk::due_of(const RunningThread& thread) const {
    const Account& account = accounts_[thread.number];
    const ThreadCommands& rings = thread.commands;
    Due due{.answer = rings.answers.next_time()};
    const bool has_room =
        thread.ended_at() != kNever ||
        account.in_flight.size() + rings.waiting_replies() < ThreadCommands::kRingEvents;
    if (rings.requests.size() != 0 && has_room &&
        !(rings.requests.front().is_retried &&
          refusal_of(thread, rings.requests.front()) == kRefusedBusy)) {
        due.request = rings.requests.next_time();
    }
    if (!account.unanswered.empty()) {
        due.deadline = account.unanswered.begin()->second.deadline;
    }
    return due;
}

Cycles ThreadDesk::ready_at(const Dispatcher& dispatcher) const {
    Cycles time = kNever;
    for (const auto& [number, thread] : around_.threads) {
        time =
            std::min(time, thread->island == dispatcher.island ? due_of(*thread).first() : kNever);
    }
    return time;
}

void ThreadDesk::act(Dispatcher& dispatcher, Cycles time) {
    const Cycles first = ready_at(dispatcher);
    for (const auto& [number, thread] : around_.threads) {
        const Due due = due_of(*thread);
        if (thread->island != dispatcher.island || due.first() != first) {
            continue;
        }
        if (due.answer == first) {
            const ThreadCommands::Answer answer = thread->commands.answers.front();
            thread->commands.answers.pop();
            return settle(*thread, answer.sequence, answer.word, time);
        }
        return due.request == first ? take_request(*thread)
                                    : settle(*thread, accounts_[number].unanswered.begin()->first,
                                             std::nullopt, time);
    }
}

void ThreadDesk::take_request(RunningThread& thread) {
    Dispatcher& dispatcher = thread.dispatcher();
    const std::optional<Refusal> refusal = refusal_of(thread, thread.commands.requests.front());
    Job job = job_of(thread, thread.commands.requests.front());
    thread.commands.requests.pop();
    Account& account = accounts_[thread.number];
    account.in_flight[job.handle] = 0;
    if (refusal) {
        account.wants_wake |= refusal == kRefusedBusy;
        dispatcher.work(blackhole::x280_costs::kNocWrite);
        return dispatcher.reject(job, *refusal);
    }
    if ((job.flags & KM_FLAG_BLOCK) != 0) {
        around_.dispatchers.device.card(thread.island)
            .observers()
            .tell(&blackhole::Observer::host_touching, thread.bank, job.args[7], job.args[8],
                  false);
        job.block.assign(thread.bank_memory + job.args[7],
                         thread.bank_memory + job.args[7] + job.args[8]);
    }
    job.group.first = job.is_queued() && !job.thread() ? 0 : job.group.first;
    dispatcher.take(std::move(job));
}

void ThreadDesk::on_issue(const Dispatcher::Slot& slot) {
    if (slot.job.source == Job::Source::kThread) {
        accounts_[slot.job.engine].in_flight[slot.job.handle] = slot.sequence;
    }
}

void ThreadDesk::on_event(const Job& job, const Event& event, Cycles time) {
    if (job.source == Job::Source::kThread) {
        const uint32_t sequence = accounts_[job.engine].in_flight.extract(job.handle).mapped();
        const bool is_rejected = event.kind == Event::Kind::kRejected;
        const kmx_event reply{
            static_cast<uint32_t>(job.handle),
            is_rejected                        ? KM_EVENT_REJECTED
            : event.kind == Event::Kind::kDone ? KM_EVENT_DONE
                                               : uint32_t{KM_EVENT_TIMEOUT},
            is_rejected ? event.auxiliary : (event.auxiliary & 0xFF) | (sequence & 0xFFFF) << 8,
            event.result.value_or(event.ticks.value_or(0))};
        around_.find(job.engine)->commands.reply(time, {reply, job.failure});
    }
    for (const auto& [number, thread] : around_.threads) {
        if (event.kind != Event::Kind::kRejected && !job.thread() && thread->island == job.island &&
            std::exchange(accounts_[number].wants_wake, false)) {
            thread->commands.reply(time, {{.kind = KMX_EVENT_WAKE}});
        }
    }
}

bool ThreadDesk::claims(const Dispatcher& dispatcher, const Job& job) const {
    const RunningThread* const thread = job.thread() ? around_.find(*job.thread()) : nullptr;
    return thread != nullptr && thread->island == dispatcher.island;
}

void ThreadDesk::take(Dispatcher& dispatcher, const Job& job) {
    RunningThread& thread = *around_.find(job.thread().value());
    Account& account = accounts_[thread.number];
    if (const bool has_bad_flags = (job.flags & ~KM_FLAG_RESULT) != 0;
        has_bad_flags || account.unanswered.size() == kMostUnanswered) {
        return dispatcher.reject(job, has_bad_flags ? kRefusedFlags : kRefusedThreadFull);
    }
    const uint32_t sequence = ++account.sequence;
    account.unanswered.emplace(
        sequence,
        Unanswered{job, dispatcher.free_at(), dispatcher.deadline_from(dispatcher.free_at())});
    dispatcher.work(blackhole::costs::kDispatchIssue);
    thread.commands.command(dispatcher.free_at(), command_of(job, sequence));
}

void ThreadDesk::settle(RunningThread& thread, uint32_t sequence, std::optional<uint32_t> answer,
                        Cycles time) {
    const auto entry = accounts_[thread.number].unanswered.extract(sequence);
    if (!entry) {
        return;
    }
    const Job& job = entry.mapped().job;
    Event event{job.handle, answer ? Event::Kind::kDone : Event::Kind::kTimeout, thread.number};
    if (answer && (job.flags & KM_FLAG_RESULT) != 0) {
        event.result = answer;
    } else {
        event.ticks = (time - entry.mapped().sent_at) / blackhole::costs::kCyclesPerTick;
    }
    thread.commands.withdraw(sequence);
    thread.dispatcher().work(blackhole::costs::kDispatchRetire);
    thread.dispatcher().announce(job, event, thread.dispatcher().free_at());
}

// The host waits for a thread's commands only once that has ended.
bool ThreadDesk::is_idle() const {
    return std::ranges::all_of(around_.threads, [&](const auto& entry) {
        return entry.second->ended_at() == kNever || (entry.second->commands.requests.size() == 0 &&
                                                      accounts_[entry.first].in_flight.empty());
    });
}

}  // namespace sunfleck::detail
