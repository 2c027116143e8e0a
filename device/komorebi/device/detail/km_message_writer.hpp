// The writer of a dynamic program: sorts the outbox into bins, and sends the bins. It never waits
// for a receiver. Private to Sunfleck.
#pragma once

#include "komorebi/device/detail/km_message_run.hpp"

namespace km::detail {

class MessageWriter : MessageQueues {
public:
    MessageWriter(const Core& core, const km_command_t& command)
        : MessageQueues(core, command),
          outbox_(buffer_start(kOutboxBuffer)),
          bin_messages_(args_.bin_messages()) {
        const uint32_t start = buffer_start(kBinBuffer);
        for (uint32_t index = 0; index < args_.bins; ++index) {
            bins_[index] = {start + index * bin_messages_ * slot_bytes_};
        }
    }

    /// False if it gave up.
    bool run() {
        if (rank_ >= ranks_) {
            return true;
        }
        for (uint32_t posted = 0; (posted & kPostEnd) == 0;) {
            const WordChange change = await_post(posted);
            if (change.end == WaitEnd::kStopped) {
                return role_.give_up(kGaveStop, kWhereMessagesStopped);
            }
            posted = change.word;
            sort_until(posted & -kPostStep);
            if (change.end == WaitEnd::kLimit ||
                ((posted & kPostFlush) != 0 &&
                 common().load_word(SUNFLECK_KM_MESSAGES(posted)) == posted)) {
                send_all();
            }
        }
        common().store_word(SUNFLECK_KM_MESSAGES(posted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(sorted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), 0);
        return true;
    }

private:
    /// What the card spends on a bin beside the transfers here: before the messages can be seen,
    /// and after. Fitted to Komorebi's time for one hop, and to its rate with every core busy.
    static constexpr uint32_t kReserveCycles = 300;
    static constexpr uint32_t kCommitCycles = 900;

    struct Bin {
        uint32_t start;
        uint32_t rank;
        uint32_t count;
    };

    /// Ends at its limit when the bins have waited for `flush_age`.
    FORCE_INLINE WordChange await_post(uint32_t posted) {
        uint64_t limit = sunfleck::device::kUntilStop;
        if (filled_bins_ != 0 && args_.flush_age != 0) {
            const uint64_t now = wall64();
            due_ = due_ != 0 ? due_ : now + args_.flush_age;
            limit = due_ > now ? due_ - now : 1;
        }
        return common().await_change(
            SUNFLECK_KM_MESSAGES(posted), posted, limit,
            {.text = "messages to send", .is_idle = true, .may_expire = true});
    }

    FORCE_INLINE void sort_until(uint32_t posted) {
        const uint32_t last_page = args_.outbox_pages() - 1;
        while (sorted_ != posted) {
            const uint32_t* message =
                words_at(outbox_ + (sorted_ / kPostStep & last_page) * slot_bytes_);
            const uint32_t rank = message[0] & 0xFFFF;
            const uint32_t index = (first_ + rank) % args_.bins;
            Bin& bin = bins_[index];
            if (bin.count != 0 && bin.rank != rank) {
                send(bin);
            }
            copy_lines(words_at(bin.start + bin.count * slot_bytes_), message, lines_of(message));
            bin.rank = rank;
            filled_bins_ |= 1U << index;
            sorted_ += kPostStep;
            // Compute waits for room, and the reader for a short backlog; neither needs each step.
            if (sorted_ - published_ >
                (posted - sorted_ <= kShortBacklog ? kShortBacklog : last_page)) {
                common().store_word(SUNFLECK_KM_MESSAGES(sorted), published_ = sorted_);
            }
            if (++bin.count == bin_messages_) {
                send(bin);
                filled_bins_ &= ~(1U << index);
            }
        }
    }

    FORCE_INLINE uint32_t lines_of(const uint32_t* message) const {
        return args_.message_lines +
               (args_.body_lines == 0 ? 0 : (message[1] + kLineBytes - 1) / kLineBytes);
    }

    FORCE_INLINE void send_all() {
        for (; filled_bins_ != 0; filled_bins_ &= filled_bins_ - 1) {
            send(bins_[__builtin_ctz(filled_bins_)]);
        }
        due_ = 0;
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), sorted_);
    }

    [[gnu::noinline]] void send(Bin& bin) {
        using sunfleck::device::core_address;
        const uint32_t core = first_ + bin.rank;
        const uint32_t counter = first_ + ranks_ + bin.rank % args_.counters;
        common().spend(kReserveCycles);
        dataflow().add(core_address(counter, SUNFLECK_KM_TALK(tails) + 4 * bin.rank), bin.count,
                       SUNFLECK_KM_MESSAGES(reserved), noc_index);
        noc_async_atomic_barrier();

        // The positions may run over into the next chunk.
        const uint32_t position = state_.reserved;
        const uint32_t room = kChunk - position % kChunk;
        const uint32_t count = bin.count < room ? bin.count : room;
        write(core, position, bin.start, count);
        if (count != bin.count) {
            write(core, position + count, bin.start + count * slot_bytes_, bin.count - count);
        }
        noc_async_write_barrier();
        commit(core, position, count);
        if (count != bin.count) {
            commit(core, position + count, bin.count - count);
        }
        common().spend(kCommitCycles);
        bin.count = 0;
    }

    FORCE_INLINE void write(uint32_t core, uint32_t position, uint32_t start,
                            uint32_t count) const {
        const uint32_t mark = mark_of(position);
        uint32_t* message = nullptr;
        for (uint32_t index = 0; index < count; ++index) {
            message = words_at(start + index * slot_bytes_);
            message[0] = (message[0] & ~0xFFFFU) | mark;
        }
        noc_async_write(start, queue_address(core, position),
                        (count - 1) * slot_bytes_ + lines_of(message) * kLineBytes);
    }

    FORCE_INLINE void commit(uint32_t core, uint32_t position, uint32_t count) const {
        noc_semaphore_inc<true>(sunfleck::device::core_address(core, commit_address(position)),
                                ~0U >> (kChunk - count) << position % kChunk);
    }

    const uint32_t outbox_;
    const uint32_t bin_messages_;
    uint32_t sorted_ = 0;
    uint32_t published_ = 0;
    uint32_t filled_bins_ = 0;
    uint64_t due_ = 0;
    Bin bins_[kMostBins];
};

}  // namespace km::detail
