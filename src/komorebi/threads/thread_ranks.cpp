#include "komorebi/core_state.hpp"
#include "komorebi/threads/running_thread.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck::detail {
namespace {

// In the page of the thread's arguments.
constexpr Pointer shown_address(unsigned core) {
    return blackhole::Cluster::kArguments + 1536 + 64 * core;
}
constexpr Pointer message_address(unsigned core) {
    return blackhole::Cluster::kArguments + 2048 + km::detail::kMostMessageBytes * core;
}

/// Where word 0 of a message has its handler.
constexpr uint32_t kMessageHandlerShift = 16;

}  // namespace

int ThreadRanks::count(X280Cpu& /*cpu*/) {
    const MessageRuns* const runs = thread_.around.runs;
    return runs != nullptr && runs->options.x280_cluster == thread_.number
               ? static_cast<int>(runs->options.x280_ranks)
               : 0;
}

void ThreadRanks::receive(const blackhole::X280::Mail& mail) {
    const uint32_t index =
        (mail.address - km::detail::rank_mail(0)) / km::detail::kMostMessageBytes;
    Message message{};
    if (index < ranks_.size() && mail.words.size() <= message.size()) {
        std::ranges::copy(mail.words, message.begin());
        ranks_[index].queue.push(mail.time, message);
        thread_.cpu(index).wake(mail.time);
    }
}

int ThreadRanks::run(X280Cpu& cpu, Pointer function, Pointer argument, uint64_t deadline) {
    if (!thread_.may_call(cpu, "kmx_messages_run")) {
        return KMX_STOPPED;
    }
    if (count(cpu) == 0 || thread_.cores.has_busy_core(cpu)) {
        return count(cpu) == 0 ? KMX_BAD : KMX_FULL;
    }
    const MessageRuns& runs = *thread_.around.runs;
    const auto begins_at = [&] {
        return runs.present() && runs.present()->number != run_ ? runs.present()->began : kNever;
    };
    if (const int status =
            thread_.await(cpu, {"a run of messages"}, begins_at, RunningThread::time_of(deadline));
        status != KMX_OK) {
        return status;
    }
    const MessageRuns::Present& present = runs.present().value();
    run_ = present.number;
    const auto tensix_ranks = static_cast<uint32_t>(present.homes.size());
    for (uint32_t index = 0; index < ranks_.size(); ++index) {
        ranks_[index].shown = {.run = run_,
                               .rank = tensix_ranks + index,
                               .count = tensix_ranks,
                               .first = present.group.first,
                               .quota = runs.quota()};
        ranks_[index].forwarded = ranks_[index].handled = 0;
    }
    cpu.tell(&blackhole::Observer::took_from, thread_.dispatcher().tile(), 0U);
    const int status = thread_.cores.run_here(
        cpu, {ThreadCores::Task::Form::kRank, function, argument}, count(cpu));
    return status == KMX_OK && std::ranges::any_of(
                                   ranks_, [](const Rank& rank) { return rank.shown.gave != 0; })
               ? KMX_BAD
               : status;
}

void ThreadRanks::serve(X280Cpu& cpu, Pointer function, Pointer argument) {
    const Pointer messages = shown_address(cpu.number());
    show(cpu);
    cpu.call(function, cpu.number(), messages, argument);
    while (next(cpu, messages) != 0) {
        consume(cpu, messages);
    }
}

ThreadRanks::Rank& ThreadRanks::own_rank(X280Cpu& cpu, Pointer messages) {
    if (static_cast<uint32_t>(messages) != shown_address(cpu.number()) || run_ == 0) {
        cpu.fail("thread-call",
                 "this kmx_messages is not the one that core {} was given by kmx_messages_run",
                 cpu.number());
    }
    return ranks_[cpu.number()];
}

void ThreadRanks::show(X280Cpu& cpu) {
    cpu.store(shown_address(cpu.number()), ranks_[cpu.number()].shown);
}

Cycles ThreadRanks::ends_at() const {
    const std::optional<MessageRuns::Present>& present = thread_.around.runs->present();
    return present && present->number == run_ ? present->ends_at : 0;
}

void ThreadRanks::report(X280Cpu& cpu, bool is_idle) {
    const Rank& rank = ranks_[cpu.number()];
    cpu.tell(&blackhole::Observer::gave_to, thread_.dispatcher().tile(), 0U);
    thread_.around.runs->take_report(rank.shown.rank,
                                     {is_idle ? run_ : 0, rank.shown.sent + rank.forwarded,
                                      rank.handled, rank.forwarded + rank.shown.consumed},
                                     cpu.now + thread_.dispatcher().receive_latency());
    thread_.keep_pace(cpu);
    cpu.spend(thread_.clock(blackhole::x280_costs::kNocWrite));
}

int ThreadRanks::give_up(X280Cpu& cpu, uint32_t code, const char* text) {
    Rank& rank = ranks_[cpu.number()];
    rank.shown.gave = code;
    show(cpu);
    thread_.around.runs->note_give_up({rank.shown.rank, "x280", rank.handled, text});
    return KMX_BAD;
}

Pointer ThreadRanks::next(X280Cpu& cpu, Pointer messages) {
    Rank& rank = own_rank(cpu, messages);
    cpu.spend(thread_.clock(blackhole::x280_costs::kMailboxLook));
    if (rank.shown.gave != 0 || ends_at() != kNever) {
        return 0;
    }
    if (rank.queue.next_time() > cpu.now) {
        report(cpu, true);
        if (thread_.await(cpu, {"a message"},
                          [&] { return std::min(rank.queue.next_time(), ends_at()); }) != KMX_OK) {
            give_up(cpu, KMX_GAVE_STOPPED, "its thread was stopped");
        }
        if (rank.shown.gave != 0 || ends_at() != kNever) {
            return 0;
        }
        report(cpu, false);
    }
    cpu.tell(&blackhole::Observer::took_from, thread_.tile, 0U);
    cpu.store(message_address(cpu.number()), rank.queue.front());
    rank.shown.handler = rank.queue.front()[0] >> kMessageHandlerShift & 0xFF;
    rank.queue.pop();
    ++rank.handled;
    show(cpu);
    return message_address(cpu.number());
}

int ThreadRanks::post(X280Cpu& cpu, uint32_t rank, Pointer message, uint32_t handler) {
    using km::detail::Inbox;
    const ThreadSurroundings& around = thread_.around;
    const kmx_messages& shown = ranks_[cpu.number()].shown;
    if (shown.gave != 0 || ends_at() != kNever) {
        return KMX_BAD;
    }
    if (rank >= shown.count) {
        return give_up(cpu, KMX_GAVE_RANK, "an X280 rank sends only to the Tensix ranks");
    }
    const uint32_t bytes = around.runs->options.message_bytes;
    const uint32_t lines = bytes / km::detail::kLineBytes;
    Message words{};
    cpu.copy_from(words.data(), message, bytes);
    words[0] = (handler & 0xFF) << kMessageHandlerShift | 1;
    const blackhole::Tensix& core =
        core_of(around.dispatchers.device, around.runs->present().value().homes[rank].core);
    uint32_t& tail = tails_[core.rank];
    cpu.spend(
        thread_.clock(blackhole::x280_costs::kNocWrite + blackhole::x280_costs::kLinePush * lines));
    cpu.catch_up();
    // The looks grow rarer, so that a core which takes nothing costs little host time.
    for (const Cycles began = cpu.now;
         tail - reinterpret_cast<const Inbox*>(core.l1(around.inbox))->head == Inbox::kMessages;) {
        const Cycles next_look =
            cpu.now + thread_.clock(blackhole::x280_costs::kMailboxLook) + (cpu.now - began) / 16;
        if (around.wait != 0 && cpu.now - began > around.wait) {
            return give_up(cpu, KMX_GAVE_ROOM, "a Tensix core's inbox stayed full");
        }
        if (thread_.await(cpu, {"room in the inbox of core {}", core.rank},
                          [&] { return next_look; }) != KMX_OK) {
            return give_up(cpu, KMX_GAVE_STOPPED, "its thread was stopped");
        }
    }
    blackhole::X280& sender = around.dispatchers.device.card(core.card).x280(thread_.cluster);
    const Cycles time = around.dispatchers.carry(thread_.island, core.card, cpu.now, bytes);
    cpu.tell(&blackhole::Observer::gave_to, sender.id(), 0U);
    sender.write(time, core.id, around.inbox + sizeof(Inbox) + tail % Inbox::kMessages * bytes,
                 std::span(words).first(bytes / 4));
    sender.write(time + 1, core.id, around.inbox + offsetof(Inbox, tail), std::array{++tail});
    thread_.keep_pace(cpu);
    return KMX_OK;
}

int ThreadRanks::forward(X280Cpu& cpu, Pointer messages, uint32_t rank, Pointer message,
                         uint32_t handler) {
    Rank& own = own_rank(cpu, messages);
    const int status = post(cpu, rank, message, handler);
    own.forwarded += status == KMX_OK ? 1 : 0;
    return status;
}

int ThreadRanks::send(X280Cpu& cpu, Pointer messages, uint32_t rank, Pointer message,
                      uint32_t handler) {
    kmx_messages& shown = own_rank(cpu, messages).shown;
    const int status = shown.quota == 0 ? KMX_FULL : post(cpu, rank, message, handler);
    if (status == KMX_OK) {
        --shown.quota;
        ++shown.sent;
        show(cpu);
    }
    return status;
}

void ThreadRanks::consume(X280Cpu& cpu, Pointer messages) {
    kmx_messages& shown = own_rank(cpu, messages).shown;
    ++shown.quota;
    ++shown.consumed;
    show(cpu);
}

}  // namespace sunfleck::detail
