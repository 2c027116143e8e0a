// The reader of a dynamic program: fetches packets, and tells the dispatcher when its core is idle.
// Private to Sunfleck.
#pragma once

#include "komorebi/device/detail/km_message_run.hpp"

namespace km::detail {

using sunfleck::device::kBeginPolls, sunfleck::device::kLastPoll, sunfleck::device::kStopPolls;

class MessageReader : MessageQueues {
public:
    MessageReader(const Core& core, const km_command_t& command)
        : MessageQueues(core, command), pages_(buffer_start(kPacketBuffer)) {}

    /// Before the first run. Unlike the control area, a buffer is not zeroed by the load.
    static void prepare() {
        const BufferShape shape = common().buffer_shape(kCommitBuffer);
        if (shape.pages != 0) {
            __builtin_memset(&in_l1<uint32_t>(shape.base), 0, shape.page_bytes);
        }
    }

    [[gnu::noinline, gnu::flatten]] void run() {
        common().store_word(SUNFLECK_KM_MESSAGES(packets), 0);
        if (ranks_ == 0) {
            refuse(kWhereMessagesCounter, 0,
                   {"the last {} cores of a group keep the counters, and this group has no others",
                    args_.counters});
        } else if (rank_ < ranks_ ? receive() : keep_counters()) {
            common().store_word(SUNFLECK_KM_MESSAGES(packets), kRunEnded | sequence_);
        }
    }

private:
    static constexpr uint32_t kFilled = kDirectBook + offsetof(DirectBook, filled);
    bool keep_counters() {
        const uint32_t index = rank_ - ranks_;
        const uint32_t workers = workers_on(island()).len;
        state_.counter_run = sequence_;
        state_.counter_serves = (workers + args_.counters - 1 - index) / args_.counters;
        if (!role_.survived(common().await_word(SUNFLECK_KM_MESSAGES(end), Until::kEqual, sequence_,
                                                sunfleck::device::kUntilStop,
                                                {.text = "the end of the run", .is_idle = true}),
                            kWhereMessagesStopped)) {
            return false;
        }
        for (uint32_t rank = index; rank < workers; rank += args_.counters) {
            common().store_word(SUNFLECK_KM_TALK(tails) + 4 * rank, 0);
        }
        return true;
    }

    bool receive() {
        if (kHasMessageParts &&
            !load_overlay(role_, overlay_of_handler(handler(role_.command())))) {
            return false;
        }
        while (await_commit() && await_free_page() && (is_polling_ || await_short_backlog()) &&
               fetch()) {
        }
        if (is_polling_) {
            poll_tail(kStopPolls);
        }
        if (!ended_) {
            return false;
        }
        noc_async_write_barrier();
        const uint32_t used = laps_ != 0 ? args_.commit_words() : (head_ + kChunk - 1) / kChunk;
        for (uint32_t word = 0; word < used; ++word) {
            common().store_word(commits_ + 4 * word, 0);
        }
        state_.earlier_head += head_;
        state_.head = 0;
        if constexpr (kDirectBook != 0) {
            common().store_word(kFilled, 0);
        }
        return true;
    }

    FORCE_INLINE bool await_free_page() {
        for (uint32_t thread = 0; thread < 3; ++thread) {
            if (!await_count(SUNFLECK_KM_MESSAGES(done) + 4 * thread, done_[thread],
                             packets_ - (kPacketPages - 1), kWhereMessagesInPage,
                             {"compute to call done() on one of the two packets that it has"})) {
                return false;
            }
        }
        return true;
    }

    FORCE_INLINE bool await_short_backlog() {
        const uint32_t posted = common().load_word(SUNFLECK_KM_MESSAGES(posted)) & -kPostStep;
        return await_count(SUNFLECK_KM_MESSAGES(sorted), sorted_, posted - kShortBacklog,
                           kWhereMessagesOutbox, {"the writer to empty the outbox"});
    }

    /// The value of the head's commit word while nothing new is committed. Bits are added and never
    /// cleared, so each full lap has added 32 ones, which is -1.
    FORCE_INLINE uint32_t spent_bits() const { return (1U << head_ % kChunk) - 1 - laps_; }

    /// How many messages in a row, from the head to the end of its chunk, the word shows.
    FORCE_INLINE uint32_t committed(uint32_t word) const {
        return __builtin_ctzll(~uint64_t{(word - spent_bits()) >> head_ % kChunk});
    }

    FORCE_INLINE uint32_t waiting_in_slots() const {
        return kDirectBook == 0 ? 0 : common().load_word(kFilled) - taken_from_slots_;
    }
    FORCE_INLINE static uint32_t waiting_in_inbox() {
        return kInbox == 0
                   ? 0
                   : common().load_word(kInbox + offsetof(Inbox, tail)) - in_l1<Inbox>(kInbox).head;
    }
    FORCE_INLINE bool has_side_mail() const {
        return waiting_in_slots() != 0 || waiting_in_inbox() != 0;
    }

    /// Ends at its limit after `idle_cycles`.
    FORCE_INLINE WordChange await_news(uint32_t seen) const {
        const WaitLabel label{.text = "messages", .is_idle = true, .may_expire = true};
        if constexpr (!kHasSideDoors) {
            return common().await_change(commit_address(head_), seen, args_.idle_cycles, label);
        }
        const auto word = [&] { return common().load_word(commit_address(head_)); };
        const uint32_t code = role_.poll_for(
            label, [&] { return word() != seen || has_side_mail(); },
            (args_.idle_cycles - 1) / kLimitUnitCycles + 1);
        return {static_cast<WaitEnd>(code), word()};
    }

    FORCE_INLINE void poll_tail(uint32_t steps) const {
        common().poll_core(home_.counter, steps, noc_index);
    }

    /// Whether it would fetch a message at once.
    FORCE_INLINE bool has_room() const {
        return !newer(packets_ - (kPacketPages - 1),
                      common().load_word(SUNFLECK_KM_MESSAGES(done))) &&
               !newer(
                   (common().load_word(SUNFLECK_KM_MESSAGES(posted)) & -kPostStep) - kShortBacklog,
                   common().load_word(SUNFLECK_KM_MESSAGES(sorted)));
    }

    /// The card's reader learns of messages by polling its tail on the counter core. This one is
    /// woken by its commit word, and then takes the time that the poll would.
    FORCE_INLINE void read_tail() {
        const bool flat_out = args_.polls_flat_out != 0;
        if (!is_polling_) {
            const uint32_t began = hop_clock();
            poll_tail(flat_out ? kBeginPolls | kLastPoll : kLastPoll);
            noc_async_atomic_barrier();
            end_part(HopPart::kTailRead, began);
        } else if (flat_out) {
            poll_tail(kLastPoll | kStopPolls);
            noc_async_atomic_barrier();
        }
        is_polling_ = false;
    }

    /// Waits for the message at the head. False at the end, or after a give-up.
    FORCE_INLINE bool await_commit() {
        if (!is_polling_ && committed(common().load_word(commit_address(head_))) == 0 &&
            has_room()) {
            is_polling_ = true;
            if (args_.polls_flat_out != 0) {
                poll_tail(kBeginPolls);
            }
        }
        for (uint32_t seen = spent_bits();;) {
            const WordChange change = await_news(seen);
            seen = change.word;
            if (committed(seen) != 0 || has_side_mail()) {
                return true;
            }
            if (change.end != WaitEnd::kReady && !rest(seen)) {
                return false;
            }
        }
    }

    /// Nothing has come for a while. Reports if the core is idle, and returns once that may have
    /// changed. False at the end, or after a give-up.
    bool rest(uint32_t seen) {
        const auto has_mail = [&] {
            return common().load_word(commit_address(head_)) != seen || has_side_mail();
        };
        if (role_.stop()) {
            return role_.give_up(kGaveStop, kWhereMessagesStopped);
        }
        uint32_t code = kGaveNone;
        if (!is_idle()) {
            code = role_.poll_for(
                {.text = "messages", .is_idle = true}, [&] { return has_mail() || is_idle(); }, 0);
        } else {
            const MessageCounts& counts = state_.counts;
            report({sequence_, counts.sent + counts.forwarded, counts.handled,
                    counts.forwarded + counts.consumed});
            code = role_.poll_for(
                {.text = "messages", .is_idle = true},
                [&] {
                    ended_ = common().load_word(SUNFLECK_KM_MESSAGES(end)) == sequence_;
                    return ended_ || has_mail();
                },
                0);
        }
        return code == kGaveNone ? !ended_ : role_.give_up(code, kWhereMessagesStopped);
    }

    bool is_idle() const {
        return common().load_word(SUNFLECK_KM_MESSAGES(awaited)) == packets_ + 1 &&
               state_.counts.handled == head_ + taken_aside_ &&
               common().load_word(SUNFLECK_KM_MESSAGES(flushed)) ==
                   (state_.counts.sent + state_.counts.forwarded) * kPostStep;
    }

    void report(const IdleReport& report) {
        noc_async_writes_flushed();
        state_.report = report;
        mail_dispatcher(SUNFLECK_KM_MESSAGES(report),
                        kReportMail + core_on_island(role_.me()) * sizeof report, sizeof report);
        reported_idle_ = report.sequence != 0;
    }

    FORCE_INLINE uint32_t next_page() const {
        return pages_ + packets_ % kPacketPages * args_.packet_page_bytes();
    }

    /// Fills a page from the direct slots and the inbox, and returns how many messages it got.
    FORCE_INLINE uint32_t take_side_mail(uint32_t page) {
        uint32_t count = 0;
        const auto take = [&](uint32_t from) {
            copy_lines(words_at(page + kLineBytes + count++ * slot_bytes_), words_at(from),
                       slot_bytes_ / kLineBytes);
        };
        const DirectBook& book = in_l1<DirectBook>(kDirectBook);
        for (uint32_t left = waiting_in_slots(); left != 0 && count < args_.packet_messages();) {
            next_slot_ = (next_slot_ + 1) % book.slots;
            if (uint32_t& mark = *words_at(direct_slot(next_slot_)); mark != 0) {
                take(direct_slot(next_slot_));
                mark = 0;
                --left;
                ++taken_from_slots_;
                const Home sender = home_of(book.senders[next_slot_]);
                noc_inline_dw_write(on_island(sender.holder, sunfleck::device::core_address(
                                                                 sender.core, busy_address(rank_))),
                                    0);
            }
        }
        for (uint32_t left = waiting_in_inbox(); left != 0 && count < args_.packet_messages();
             --left) {
            take(kInbox + sizeof(Inbox) +
                 in_l1<Inbox>(kInbox).head++ % Inbox::kMessages * slot_bytes_);
        }
        pay(Toll::kLineToL1, count * slot_bytes_ / kLineBytes);
        taken_aside_ += count;
        return count;
    }

    FORCE_INLINE bool fetch() {
        if (has_side_mail()) {
            if (reported_idle_) {
                report({});
                noc_async_write_barrier();
            }
            return hand_over(next_page(), take_side_mail(next_page()));
        }
        read_tail();
        // An overflow may have carried the head's bit away; the marks then show it.
        const uint32_t ready = committed(common().load_word(commit_address(head_)));
        const uint32_t count = ready == 0                        ? 1
                               : ready < args_.packet_messages() ? ready
                                                                 : args_.packet_messages();
        const uint32_t page = next_page();
        const uint32_t began = hop_clock();
        pay(Toll::kBufferTurn);  // The card's reader reserves the page, and pushes it.
        noc_async_read(queue_address(home_, head_), page + kLineBytes, count * slot_bytes_);
        const bool was_idle = reported_idle_;
        if (was_idle) {
            report({});
        }
        noc_async_read_barrier();
        pay(Toll::kL1Load, count);  // For the marks.
        if (was_idle) {
            // The dispatcher must not think this core idle once compute has the messages.
            noc_async_write_barrier();
        }
        const uint32_t mark = mark_of(head_);
        for (uint32_t index = 0; index < count; ++index) {
            if ((*words_at(page + kLineBytes + index * slot_bytes_) & 0xFFFF) != mark) {
                return refuse(kWhereMessagesOverflow, head_ + index,
                              {"its queue of {} messages has overflowed; forward each message at "
                               "most once, and make new ones with send",
                               args_.queue_messages});
            }
        }
        end_part(HopPart::kQueueRead, began);
        state_.head = head_ += count;
        laps_ += (head_ & (args_.queue_messages - 1)) == 0 ? 1 : 0;
        return hand_over(page, count);
    }

    FORCE_INLINE bool hand_over(uint32_t page, uint32_t count) {
        *words_at(page) = count;
        uint32_t missing = 0;
        if (kHasMessageParts && !sort_by_handler(page + kLineBytes, count, missing)) {
            return false;
        }
        common().store_word(SUNFLECK_KM_MESSAGES(packets), ++packets_ & ~kRunEnded);
        for (; missing != 0; missing &= missing - 1) {
            if (!load_overlay(role_, __builtin_ctz(missing))) {
                return false;
            }
        }
        return true;
    }

    /// Puts each handler's messages together, with the handlers that the core holds first.
    /// `missing` gets a bit for each other one's overlay.
    bool sort_by_handler(uint32_t first, uint32_t count, uint32_t& missing) const {
        const auto at = [&](uint32_t index) { return words_at(first + index * slot_bytes_); };
        const auto overlay_at = [&](uint32_t index) {
            return overlay_of_handler(*at(index) >> kHandlerShift);
        };
        const auto key_at = [&](uint32_t index) {
            return overlay_at(index) + (is_held(overlay_at(index), 2) ? 0 : kOverlays);
        };
        for (uint32_t index = 0; index < count; ++index) {
            if (overlay_at(index) == 0) {
                return refuse(kWhereMessagesHandler, head_,
                              {"a message names handler {}, which Program.dynamic does not",
                               *at(index) >> kHandlerShift & 0xFF});
            }
            missing |= key_at(index) >= kOverlays ? 1U << overlay_at(index) : 0;
            for (uint32_t place = index; place != 0 && key_at(place - 1) > key_at(place); --place) {
                for (uint32_t word = 0; word < slot_bytes_ / 4; ++word) {
                    const uint32_t kept = at(place)[word];
                    at(place)[word] = at(place - 1)[word];
                    at(place - 1)[word] = kept;
                }
            }
        }
        return true;
    }

    const uint32_t pages_;
    const Home home_ = home_of(rank_);
    uint32_t head_ = 0;
    uint32_t laps_ = 0;
    uint32_t packets_ = 0;
    /// Past the queue; and of those, from the direct slots.
    uint32_t taken_aside_ = 0;
    uint32_t taken_from_slots_ = 0;
    uint32_t next_slot_ = 0;
    // As last seen.
    uint32_t done_[3] = {};
    uint32_t sorted_ = 0;
    bool is_polling_ = false;
    bool reported_idle_ = false;
    bool ended_ = false;
};

}  // namespace km::detail
