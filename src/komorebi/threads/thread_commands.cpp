#include "komorebi/threads/running_thread.hpp"

namespace sunfleck::detail {

using blackhole::Observer;

Cycles ThreadCommands::latency() const {
    return thread_.clock(blackhole::x280_costs::kRingLatency);
}

void ThreadCommands::reply(Cycles time, Reply reply) {
    if (thread_.ended_at() != kNever) {
        return;
    }
    if (reply.failure) {
        try {
            std::rethrow_exception(std::exchange(reply.failure, nullptr));
        } catch (const std::exception& error) {
            why_late_[reply.event.handle] = error.what();
        }
    }
    time += latency();
    if (reply.event.handle == handles_) {
        latest_ends_at_ = time;
    }
    replies_.push(time, reply);
    for (RunningThread* each : thread_.team()) {
        each->wake(time);
    }
}

void ThreadCommands::command(Cycles time, const km_command_t& command) {
    commands_.push(time + latency(), command);
    thread_.wake(time + latency());
}

void ThreadCommands::withdraw(uint32_t sequence) {
    commands_.erase_if([&](const km_command_t& command) { return command.sequence == sequence; });
}

void ThreadCommands::answer_until_stop(X280Cpu& cpu, Pointer program) {
    constexpr uint32_t kCommandAddress = blackhole::Cluster::kArguments + 1024;
    static_assert(sizeof(kmx_args) <= 1024);
    const auto next_time = [&] {
        return std::min({commands_.next_time(), replies_.next_time(), thread_.stop_at()});
    };
    while (thread_.sleep(cpu, {.text = "a command", .is_idle = true}, next_time),
           cpu.now < thread_.stop_at()) {
        if (replies_.next_time() <= cpu.now) {
            if (const kmx_event event = take_reply(cpu); event.kind != KMX_EVENT_WAKE) {
                kept_.push_back(event);
            }
            if (kept_.size() > KMX_STASH) {
                const uint32_t dropped = kept_.front().handle;
                kept_.pop_front();
                cpu.report("events-lost", {.site = cpu.site()},
                           "the event of command {} is dropped: 32 newer ones are kept", dropped);
            }
            continue;
        }
        const km_command_t command = commands_.front();
        commands_.pop();
        cpu.tell(&Observer::took_from, thread_.dispatcher().tile(), 0U);
        cpu.store(kCommandAddress, command);
        cpu.spend(thread_.clock(blackhole::x280_costs::kRingCommand));
        const auto word = static_cast<uint32_t>(cpu.call(program, kCommandAddress));
        cpu.spend(thread_.clock(blackhole::x280_costs::kNocWrite));
        cpu.tell(&Observer::gave_to, thread_.dispatcher().tile(), 0U);
        answers.push(cpu.now + latency(), {command.sequence, word});
        thread_.keep_pace(cpu);
    }
}

void ThreadCommands::fill(X280Cpu& cpu, Pointer command, uint32_t program, uint32_t handler,
                          uint32_t first, uint32_t count) {
    cpu.store(command, km_command_t{.hdr = handler | program << 24, .group = first | count << 16});
}

int ThreadCommands::attach_block(X280Cpu& cpu, Pointer command, int id, uint64_t offset,
                                 uint32_t bytes) {
    const auto* const region = thread_.find_region(id);
    if (region == nullptr || offset % blackhole::Cache::kLineBytes != 0 ||
        bytes - 1 >= KM_BLOCK_BYTES_MAX || offset > region->bytes ||
        bytes > region->bytes - offset) {
        return KMX_BAD;
    }
    auto whole = cpu.load<km_command_t>(command);
    whole.hdr |= KM_FLAG_BLOCK << 8;
    whole.a7 = region->address + offset;
    whole.a8 = bytes;
    cpu.store(command, whole);
    return KMX_OK;
}

ThreadCommands::Request ThreadCommands::read(X280Cpu& cpu, Pointer command) {
    const auto c = cpu.load<km_command_t>(command);
    const Request request{.handler = c.hdr & 0xFF,
                          .flags = c.hdr >> 8 & 0xFF,
                          .group = {c.group & 0xFFFF, c.group >> 16},
                          .args = {c.a0, c.a1, c.a2, c.a3, c.a4, c.a5, c.a6, c.a7, c.a8, c.a9},
                          .program = c.hdr >> 24};
    const uint32_t unset = thread_.unset_word();
    if (c.hdr == unset || c.group == unset) {
        cpu.report("command-unset", {}, "the command's {} has never been set",
                   c.hdr == unset ? "hdr" : "group");
    } else if (const auto* const word = std::ranges::find(request.args, unset);
               word != request.args.end()) {
        cpu.report("command-unset", {},
                   "the command's a{} has never been set, so the kernels get what was on the stack",
                   word - request.args.begin());
    }
    return request;
}

int ThreadCommands::post(X280Cpu& cpu, Request request, Pointer handle) {
    if (requests.size() == kRingCommands) {
        cpu.spend(thread_.clock(blackhole::x280_costs::kMailboxLook));
        return KMX_FULL;
    }
    cpu.spend(thread_.clock(blackhole::x280_costs::kRingCommand));
    cpu.store(handle, request.handle = ++handles_);
    latest_ends_at_ = kNever;
    cpu.tell(&Observer::gave_to, thread_.dispatcher().tile(), 0U);
    requests.push(cpu.now + latency(), request);
    thread_.keep_pace(cpu);
    return KMX_OK;
}

int ThreadCommands::submit(X280Cpu& cpu, Pointer command, Pointer handle) {
    return thread_.may_call(cpu, "kmx_submit") ? post(cpu, read(cpu, command), handle)
                                               : KMX_STOPPED;
}

kmx_event ThreadCommands::take_reply(X280Cpu& cpu) {
    const kmx_event event = replies_.front().event;
    replies_.pop();
    // Room in this ring may be what the next command waits for.
    if (requests.size() != 0) {
        thread_.keep_pace(cpu);
    }
    return event;
}

void ThreadCommands::hand_over(X280Cpu& cpu, const kmx_event& event, Pointer to) {
    cpu.tell(&Observer::took_from, thread_.dispatcher().tile(), 0U);
    cpu.store(to, event);
    if (const auto late = why_late_.find(event.handle); late != why_late_.end()) {
        cpu.report("command-late", {}, "{}", late->second);
        why_late_.erase(late);
    }
}

int ThreadCommands::take(X280Cpu& cpu, uint32_t handle, uint64_t deadline, kmx_event& event) {
    if (const auto found = std::ranges::find(kept_, handle, &kmx_event::handle);
        found != kept_.end()) {
        event = *found;
        kept_.erase(found);
        return KMX_OK;
    }
    for (;;) {
        const int status = thread_.await(
            cpu, {"the event of its command {}", handle}, [&] { return replies_.next_time(); },
            RunningThread::time_of(deadline));
        if (status != KMX_OK) {
            return status;
        }
        const kmx_event& next = replies_.front().event;
        const bool is_kept = next.kind != KMX_EVENT_WAKE && next.handle != handle;
        if (is_kept && kept_.size() == KMX_STASH) {
            cpu.report("events-lost", {},
                       "the wait for command {} returns KMX_FULL: 32 events of other commands are "
                       "kept already",
                       handle);
            return KMX_FULL;
        }
        event = take_reply(cpu);
        if (is_kept) {
            kept_.push_back(event);
        } else if (event.kind != KMX_EVENT_WAKE) {
            return KMX_OK;
        }
    }
}

int ThreadCommands::wait(X280Cpu& cpu, uint32_t handle, uint64_t deadline, Pointer event) {
    kmx_event taken{};
    const int status =
        thread_.may_call(cpu, "kmx_wait") ? take(cpu, handle, deadline, taken) : KMX_STOPPED;
    if (status == KMX_OK) {
        hand_over(cpu, taken, event);
    }
    return status;
}

int ThreadCommands::finish_latest(X280Cpu& cpu, uint64_t deadline, Pointer event,
                                  bool may_be_late) {
    kmx_event taken{};
    if (const int status = take(cpu, handles_, deadline, taken); status != KMX_OK) {
        return status;
    }
    hand_over(cpu, taken, event);
    return taken.kind == KM_EVENT_DONE || (may_be_late && taken.kind == KM_EVENT_TIMEOUT) ? KMX_OK
                                                                                          : KMX_BAD;
}

int ThreadCommands::poll(X280Cpu& cpu, Pointer event) {
    if (!thread_.may_call(cpu, "kmx_poll")) {
        return KMX_STOPPED;
    }
    if (kept_.empty()) {
        cpu.spend(thread_.clock(blackhole::x280_costs::kMailboxLook));
        if (replies_.next_time() > cpu.now) {
            return KMX_NONE;
        }
        kept_.push_back(take_reply(cpu));
    }
    const kmx_event first = kept_.front();
    kept_.pop_front();
    hand_over(cpu, first, event);
    return KMX_OK;
}

int ThreadCommands::load(X280Cpu& cpu, uint32_t program, uint32_t first, uint32_t count,
                         uint64_t deadline, Pointer event) {
    if (!thread_.may_call(cpu, "kmx_load")) {
        return KMX_STOPPED;
    }
    if (!thread_.around.dispatchers.holdings.can_change() || program >= thread_.around.programs) {
        return KMX_BAD;
    }
    const int status = post(cpu,
                            {.handler = KM_HANDLER_LOAD,
                             .flags = KM_FLAG_EXCLUSIVE,
                             .group = {first, count},
                             .args = {program},
                             .is_the_librarys = true},
                            0);
    return status != KMX_OK ? status : finish_latest(cpu, deadline, event);
}

}  // namespace sunfleck::detail
