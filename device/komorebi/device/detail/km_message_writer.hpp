// The writer of a dynamic program: sorts the outbox into bins, and sends the bins. It never waits
// for a receiver. Private to Sunfleck.
//
// A bin holds messages for one rank. Bins leave one by one, in three steps that are each complete
// before the next: an atomic add on a counter core takes positions in the receiver's queue, a write
// fills them in DRAM, and an add to the receiver's commit word says so. Nothing here keeps a queue
// from overflowing. The quota of live messages does.
#pragma once

#include "komorebi/device/detail/km_message_run.hpp"

namespace km::detail {

class MessageWriter : MessageQueues {
public:
    MessageWriter(const Core& core, const km_command_t& command)
        : MessageQueues(core, command),
          outbox_(buffer_start(kOutboxBuffer)),
          bin_pages_(buffer_start(kBinBuffer)),
          bin_messages_(args_.bin_messages()) {}

    [[gnu::noinline, gnu::flatten]] void run() {
        if (rank_ >= ranks_) {
            return;
        }
        for (uint32_t posted = 0; (posted & kPostEnd) == 0;) {
            const WordChange change = await_post(posted);
            if (change.end == WaitEnd::kStopped) {
                role_.give_up(kGaveStop, kWhereMessagesStopped);
                return;
            }
            posted = change.word;
            while (sorted_ != (posted & -kPostStep)) {
                sort_next();
            }
            if (change.end == WaitEnd::kLimit) {
                send_bins([] { return true; });
            } else if ((posted & kPostFlush) != 0) {
                send_bins([&] { return load_posted() == posted; });
            }
        }
        common().store_word(SUNFLECK_KM_MESSAGES(posted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(sorted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), 0);
    }

private:
    struct Bin {
        uint32_t count;
        uint32_t rank;
        uint32_t arrivals;  ///< The sum of `hop_clock` at each.
    };

    FORCE_INLINE static uint32_t load_posted() {
        return common().load_word(SUNFLECK_KM_MESSAGES(posted));
    }

    FORCE_INLINE uint32_t address_of(uint32_t bin, uint32_t index) const {
        return bin_pages_ + (bin * bin_messages_ + index) * slot_bytes_;
    }

    FORCE_INLINE uint32_t lines_of(const uint32_t* message) const {
        return args_.message_lines +
               (args_.body_lines == 0 ? 0 : (message[1] + kLineBytes - 1) / kLineBytes);
    }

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

    FORCE_INLINE void sort_next() {
        const uint32_t* message =
            words_at(outbox_ + (sorted_ / kPostStep & (args_.outbox_pages() - 1)) * slot_bytes_);
        const uint32_t rank = message[0] & 0xFFFF;
        if (kHasSideDoors && ((message[0] & kDirectBit) != 0 || rank >= ranks_)) {
            pay(Toll::kBufferTurn);
            send_alone(message, rank);
        } else {
            put_in_bin(message, rank);
        }
        if (((sorted_ += kPostStep) & (args_.sorted_step() - 1)) == 0) {
            common().store_word(SUNFLECK_KM_MESSAGES(sorted), sorted_);
        }
    }

    FORCE_INLINE void put_in_bin(const uint32_t* message, uint32_t rank) {
        const uint32_t index = (first_ + rank) % args_.bins;
        Bin& bin = bins_[index];
        if (bin.count != 0 && bin.rank != rank) {
            send(index);
        }
        if (bin.count == 0) {
            bin = {0, rank, 0};
            filled_bins_ |= 1U << index;
        }
        bin.arrivals += hop_clock();
        pay(Toll::kBufferTurn);
        copy_lines(words_at(address_of(index, bin.count)), message, lines_of(message));
        pay(Toll::kLineToL1, lines_of(message));

        if (++bin.count == bin_messages_) {
            send(index);
        }
    }

    /// To a slot of the receiver's, or to an X280 rank. It needs no queue, and so no bin.
    FORCE_INLINE void send_alone(const uint32_t* message, uint32_t rank) const {
        using namespace sunfleck::device;
        const uint32_t source = local_address(message);
        *words_at(source) = (message[0] & 0xFF << kHandlerShift) | 1;

        if (rank >= ranks_) {
            noc_async_write(
                source,
                on_island(0, noc_address(kX280X, x280_y(kRanksCluster), rank_mail(rank - ranks_))),
                slot_bytes_);
        } else {
            const Home home = home_of(rank);
            const auto there = [&](uint32_t address) {
                return on_island(home.holder, core_address(home.core, address));
            };
            noc_async_write(source,
                            there(direct_slot(in_l1<DirectBook>(kDirectBook).slot_at[rank] - 1)),
                            lines_of(message) * kLineBytes);
            noc_semaphore_inc<true>(there(kDirectBook + offsetof(DirectBook, filled)), 1);
        }
        noc_async_writes_flushed();
    }

    /// The bins take turns, so that new messages keep none waiting for long.
    template <class GoOn>
    FORCE_INLINE void send_bins(GoOn go_on) {
        while (filled_bins_ != 0) {
            if (!go_on()) {
                return;
            }
            const uint32_t later = filled_bins_ & ~1U << last_sent_;
            send(last_sent_ = __builtin_ctz(later != 0 ? later : filled_bins_));
        }
        due_ = 0;
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), sorted_);
    }

    [[gnu::noinline, gnu::flatten]] void send(uint32_t index) {
        Bin& bin = bins_[index];
        end_part(HopPart::kInBin, bin.arrivals, bin.count);
        const Home home = home_of(bin.rank);
        uint32_t began = hop_clock();
        dataflow().add(
            address_on(home.holder, home.counter, SUNFLECK_KM_TALK(tails) + 4 * home.index),
            bin.count, SUNFLECK_KM_MESSAGES(reserved), noc_index);
        noc_async_atomic_barrier();
        end_part(HopPart::kReservation, began);

        // The positions may run over into the next chunk, which is another page and another word.
        const uint32_t position = common().load_word(SUNFLECK_KM_MESSAGES(reserved));
        const uint32_t room = kChunk - position % kChunk;
        const uint32_t first = bin.count < room ? bin.count : room;
        const uint32_t rest = bin.count - first;
        for (uint32_t message = 0; message < bin.count; ++message) {
            uint32_t& word = *words_at(address_of(index, message));
            word = (word & ~0xFFFFU) | mark_of(message < first ? position : position + first);
        }
        began = hop_clock();
        write(home, address_of(index, 0), position, first);
        if (rest != 0) {
            write(home, address_of(index, first), position + first, rest);
        }
        noc_async_write_barrier();
        end_part(HopPart::kQueueWrite, began);

        began = hop_clock();
        commit(home, position, first);
        if (rest != 0) {
            commit(home, position + first, rest);
        }
        noc_async_atomic_barrier();
        end_part(HopPart::kCommit, began);
        bin.count = 0;
        filled_bins_ &= ~(1U << index);
    }

    FORCE_INLINE void write(const Home& home, uint32_t source, uint32_t position,
                            uint32_t count) const {
        const uint32_t last = source + (count - 1) * slot_bytes_;
        noc_async_write(source, queue_address(home, position),
                        last - source + lines_of(words_at(last)) * kLineBytes);
    }

    FORCE_INLINE void commit(const Home& home, uint32_t position, uint32_t count) const {
        noc_semaphore_inc(address_on(home.holder, home.core, commit_address(position)),
                          ~0U >> (kChunk - count) << position % kChunk);
    }

    const uint32_t outbox_;
    const uint32_t bin_pages_;
    const uint32_t bin_messages_;
    uint32_t sorted_ = 0;
    /// A bit for each bin that has a message.
    uint32_t filled_bins_ = 0;
    uint32_t last_sent_ = 0;
    uint64_t due_ = 0;
    Bin bins_[kMostBins] = {};
};

}  // namespace km::detail
