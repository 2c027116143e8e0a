// The writer of a dynamic program: sorts the outbox into bins, and sends the bins. It never waits
// for a receiver. Private to Sunfleck.
//
// A batch leaves in three steps, each complete before the next: an atomic add on a counter core
// takes positions in the receiver's queue, a write fills them in DRAM, and an add to the receiver's
// commit word says so. Between the steps these hold:
//
// - A bin has one open batch, for one rank. Closed batches keep their slots in the bin until they
//   have left, and only then does the open one move to the bin's front.
// - Outbox pages before `sorted_` have been copied into bins, and compute may use them again.
// - Nothing here keeps a queue from overflowing. The quota of live messages does.
//
// The card sends one bin after another. This writer is not metered: it sends the bins that are due
// together, and then pays a fitted time for each, so that the host resumes it once for many.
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
        unmetered();
        if (rank_ >= ranks_) {
            return;
        }
        for (uint32_t posted = 0; (posted & kPostEnd) == 0;) {
            const WordChange change = await_post(posted);
            if (change.end == WaitEnd::kStopped) {
                role_.give_up(kGaveStop, kWhereMessagesStopped);
                return;
            }
            posted = pay_for_last_bins() ? load_posted() : change.word;
            sort_until(posted & -kPostStep);
            if (change.end == WaitEnd::kLimit ||
                ((posted & kPostFlush) != 0 && load_posted() == posted)) {
                send_all();
            } else if (leaving_ != 0) {
                send_leaving();
            }
        }
        common().store_word(SUNFLECK_KM_MESSAGES(posted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(sorted), 0);
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), 0);
    }

private:
    /// How long the card's writer is busy with a bin. Fitted to Komorebi's rate on 120 busy cores.
    static constexpr uint32_t kBinCycles = 1900;
    /// And with each 64 bytes in it. An estimate: 16 loads from L1, at the documented 8 cycles.
    static constexpr uint32_t kLineCycles = 128;
    /// What a hop takes on the card beside the steps here, mostly the receiver's polling of its
    /// counter core. Fitted to Komorebi's time for one hop.
    static constexpr uint32_t kHopCycles = 900;

    /// Messages for one rank, in `count` slots from slot `first` of a bin.
    struct Batch {
        uint8_t bin;
        uint8_t first;
        uint8_t count;
        uint16_t rank;
    };

    FORCE_INLINE static uint32_t load_posted() {
        return common().load_word(SUNFLECK_KM_MESSAGES(posted));
    }

    FORCE_INLINE uint32_t address_of(const Batch& batch, uint32_t index = 0) const {
        return bin_pages_ + (batch.bin * bin_messages_ + batch.first + index) * slot_bytes_;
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
            due_ = due_ != 0 ? due_ : (busy_until_ > now ? busy_until_ : now) + args_.flush_age;
            limit = due_ > now ? due_ - now : 1;
        }
        return common().await_change(
            SUNFLECK_KM_MESSAGES(posted), posted, limit,
            {.text = "messages to send", .is_idle = true, .may_expire = true});
    }

    /// True if that took time.
    FORCE_INLINE bool pay_for_last_bins() {
        const uint64_t now = busy_until_ != 0 ? wall64() : 0;
        const bool owes = busy_until_ > now;
        if (owes) {
            common().spend(busy_until_ - now);
        }
        busy_until_ = 0;
        return owes;
    }

    FORCE_INLINE void sort_until(uint32_t posted) {
        const uint32_t last_page = args_.outbox_pages() - 1;
        for (; sorted_ != posted; sorted_ += kPostStep) {
            const uint32_t* message =
                words_at(outbox_ + (sorted_ / kPostStep & last_page) * slot_bytes_);
            const uint32_t rank = message[0] & 0xFFFF;
            if (kHasSideDoors && ((message[0] & kDirectBit) != 0 || rank >= ranks_)) {
                send_alone(message, rank);
                continue;
            }
            const uint32_t bin = (first_ + rank) % args_.bins;
            Batch& batch = open_[bin];
            if (batch.count != 0 && batch.rank != rank) {
                close(batch);
            }
            // A batch that is leaving still has its slots.
            if (leaving_ >= kMostLeaving - 1 || batch.first + batch.count == bin_messages_) {
                publish_progress();
                send_leaving();
                pay_for_last_bins();
            }
            batch.bin = bin;
            batch.rank = rank;
            copy_lines(words_at(address_of(batch, batch.count)), message, lines_of(message));
            sorted_lines_ += lines_of(message);
            filled_bins_ |= 1U << bin;
            if (++batch.count == bin_messages_) {
                close(batch);
            }
        }
        publish_progress();
    }

    /// To a slot of the receiver's, or to an X280 rank. It needs no queue, and so no bin.
    FORCE_INLINE void send_alone(const uint32_t* message, uint32_t rank) const {
        using namespace sunfleck::device;
        const uint32_t source = local_address(message);
        *words_at(source) = (message[0] & 0xFF << kHandlerShift) | 1;
        common().spend(kLineCycles);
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

    /// Compute may wait for room, and the reader for a short backlog.
    FORCE_INLINE void publish_progress() {
        if (sorted_ - published_ > kShortBacklog) {
            common().store_word(SUNFLECK_KM_MESSAGES(sorted), published_ = sorted_);
        }
    }

    FORCE_INLINE void close(Batch& batch) {
        closed_[leaving_++] = batch;
        filled_bins_ &= ~(1U << batch.bin);
        batch.first += batch.count;
        batch.count = 0;
    }

    FORCE_INLINE void send_all() {
        while (filled_bins_ != 0) {
            if (leaving_ == kMostLeaving) {
                send_leaving();
                pay_for_last_bins();
            }
            close(open_[__builtin_ctz(filled_bins_)]);
        }
        if (leaving_ != 0) {
            send_leaving();
        }
        due_ = 0;
        common().store_word(SUNFLECK_KM_MESSAGES(flushed), sorted_);
    }

    /// The batches leave at the mean of the times at which the card would send them.
    [[gnu::noinline, gnu::flatten]] void send_leaving() {
        unmetered();
        const uint32_t cycles = leaving_ * kBinCycles + sorted_lines_ * kLineCycles;
        sorted_lines_ = 0;
        busy_until_ = wall64() + cycles;
        common().spend(kHopCycles + (cycles - kBinCycles) / 2);
        for (uint32_t index = 0; index < leaving_; ++index) {
            const Batch batch = closed_[index];
            const Home home = home_of(batch.rank);
            dataflow().add(
                address_on(home.holder, home.counter, SUNFLECK_KM_TALK(tails) + 4 * home.index),
                batch.count, SUNFLECK_KM_MESSAGES(reserved) + 4 * index, noc_index);
        }
        noc_async_atomic_barrier();
        // In a loop of its own, the host's cache misses overlap.
        for_each_piece([&](const Batch& piece, uint32_t position) { mark(piece, position); });
        for_each_piece([&](const Batch& piece, uint32_t position) { write(piece, position); });
        noc_async_write_barrier();
        for_each_piece([&](const Batch& piece, uint32_t position) {
            const Home home = home_of(piece.rank);
            noc_semaphore_inc<true>(address_on(home.holder, home.core, commit_address(position)),
                                    ~0U >> (kChunk - piece.count) << position % kChunk);
        });
        for (; leaving_ != 0; --leaving_) {
            move_to_front(open_[closed_[leaving_ - 1].bin]);
        }
    }

    /// A batch is cut in two where its positions run over into the next chunk.
    template <class Visit>
    FORCE_INLINE void for_each_piece(Visit visit) const {
        for (uint32_t index = 0; index < leaving_; ++index) {
            Batch piece = closed_[index];
            uint32_t position = state_.reserved[index];
            for (uint32_t left = piece.count; left != 0; left -= piece.count) {
                const uint32_t room = kChunk - position % kChunk;
                piece.count = left < room ? left : room;
                visit(piece, position);
                piece.first += piece.count;
                position += piece.count;
            }
        }
    }

    FORCE_INLINE void mark(const Batch& piece, uint32_t position) const {
        for (uint32_t index = 0; index < piece.count; ++index) {
            uint32_t& word = *words_at(address_of(piece, index));
            word = (word & ~0xFFFFU) | mark_of(position);
        }
    }

    FORCE_INLINE void write(const Batch& piece, uint32_t position) const {
        const uint32_t* last = words_at(address_of(piece, piece.count - 1));
        noc_async_write(address_of(piece), queue_address(home_of(piece.rank), position),
                        (piece.count - 1) * slot_bytes_ + lines_of(last) * kLineBytes);
    }

    FORCE_INLINE void move_to_front(Batch& batch) const {
        const uint32_t distance = batch.first * slot_bytes_;
        for (uint32_t index = 0; distance != 0 && index < batch.count; ++index) {
            const uint32_t from = address_of(batch, index);
            copy_lines(words_at(from - distance), words_at(from), lines_of(words_at(from)));
        }
        batch.first = 0;
    }

    const uint32_t outbox_;
    const uint32_t bin_pages_;
    const uint32_t bin_messages_;
    uint32_t sorted_ = 0;
    uint32_t published_ = 0;
    /// A bit for each bin whose open batch has a message.
    uint32_t filled_bins_ = 0;
    uint32_t leaving_ = 0;
    /// Not yet paid for.
    uint32_t sorted_lines_ = 0;
    uint64_t due_ = 0;
    uint64_t busy_until_ = 0;
    Batch open_[kMostBins] = {};
    Batch closed_[kMostLeaving];
};

}  // namespace km::detail
