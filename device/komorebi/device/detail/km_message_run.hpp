// What the three kernels of a dynamic program agree on about a run. Private to Sunfleck.
//
// Compute posts a message to the outbox, and the writer sorts it into a bin. To send a bin, the
// writer takes queue positions from a counter core, writes the messages to the receiver's queue in
// DRAM, and then sets their commit bits in the receiver's L1. The reader fetches committed messages
// in order, as packets for compute. Every count starts a run at 0.
#pragma once

#include "komorebi/device/detail/km_overlay_slots.hpp"
#include "komorebi/device/detail/km_talking.hpp"
#include "komorebi/device/km_worker.hpp"

namespace km::detail {

#define SUNFLECK_KM_MESSAGES(member) SUNFLECK_KM_TALK(messages.member)

/// Word 0 of a message has its handler here, and below that the rank it goes to or its queue mark.
constexpr uint32_t kHandlerShift = 16;

/// Beside that, in the outbox: it goes straight into the receiver's L1.
constexpr uint32_t kDirectBit = 1U << 24;

#ifdef SUNFLECK_KM_DIRECT_BOOK
constexpr uint32_t kDirectBook = SUNFLECK_KM_DIRECT_BOOK;
#else
constexpr uint32_t kDirectBook = 0;
#endif
#ifdef SUNFLECK_KM_INBOX
constexpr uint32_t kInbox = SUNFLECK_KM_INBOX;
constexpr uint32_t kX280Ranks = SUNFLECK_KM_X280_RANKS;
constexpr uint32_t kRanksCluster = SUNFLECK_KM_X280_CLUSTER;
#else
constexpr uint32_t kInbox = 0;
constexpr uint32_t kX280Ranks = 0;
constexpr uint32_t kRanksCluster = 0;
#endif
#ifdef SUNFLECK_KM_MESSAGE_PARTS
constexpr bool kHasMessageParts = true;
#else
constexpr bool kHasMessageParts = false;
#endif
/// Whether messages may come past the queue.
constexpr bool kHasSideDoors = kDirectBook != 0 || kInbox != 0;

constexpr uint32_t busy_address(uint32_t receiver) {
    return kDirectBook + offsetof(DirectBook, is_busy) + 4 * receiver;
}

/// The overlay of a dynamic handler, or 0.
FORCE_INLINE uint32_t overlay_of_handler(uint32_t handler) {
    const uint32_t entry = overlay_book().handlers[handler & 0xFF];
    return (entry & kForMessages) != 0 ? entry - kForMessages : 0;
}

FORCE_INLINE void copy_lines(uint32_t* to, const uint32_t* from, uint32_t lines) {
    do {
        __builtin_memcpy(to, from, kLineBytes);
        to += kLineBytes / 4;
        from += kLineBytes / 4;
    } while (--lines != 0);
}

FORCE_INLINE uint32_t* words_at(uint32_t pointer) {
    return reinterpret_cast<uint32_t*>(uintptr_t{pointer});
}

/// The pointer form of a buffer's first address.
FORCE_INLINE uint32_t buffer_start(uint32_t cb) { return common().buffer_shape(cb).base; }

inline MessageArgs message_args(const Role& role) {
    if (common().buffer_shape(kPacketBuffer).pages == 0) {
        sunfleck::device::fail("not-dynamic", {"this kernel uses routed messages, but the program "
                                               "has none; call Program.dynamic(handler)"});
    }
#ifdef COMPILE_FOR_TRISC
    constexpr uint32_t kWords = offsetof(MessageArgs, queue_address) / 4;
#else
    constexpr uint32_t kWords = sizeof(MessageArgs) / 4;
#endif
    uint32_t words[sizeof(MessageArgs) / 4] = {};
    for (uint32_t index = 0; index < kWords; ++index) {
        words[index] = role.arg(index);
    }
    return __builtin_bit_cast(MessageArgs, words);
}

/// The parts of a hop that `sunfleck calibrate` times.
enum class HopPart : uint32_t { kInBin, kReservation, kQueueWrite, kCommit, kTailRead, kQueueRead };

#ifdef SUNFLECK_KM_TIME_HOP_PART
FORCE_INLINE uint32_t hop_clock() { return wall(); }
/// For several messages, `began` is the sum of their times.
FORCE_INLINE void end_part(HopPart part, uint32_t began, uint32_t count = 1) {
    SUNFLECK_KM_TIME_HOP_PART(part, count * wall() - began, count);
}
#else
FORCE_INLINE uint32_t hop_clock() { return 0; }
FORCE_INLINE void end_part(HopPart /*part*/, uint32_t /*began*/, uint32_t /*count*/ = 1) {}
#endif

/// One kernel's view of a run.
class MessageRun {
protected:
    MessageRun(const Role& role, const km_command_t& command)
        : role_(role),
          state_(talk().messages),
          args_(message_args(role)),
          sequence_(command.sequence),
          first_(first(command)),
          size_(km::count(command)),
          ranks_(ranks_before(islands())),
          rank_(own_rank()),
          slot_bytes_(args_.slot_bytes()) {}

    /// The last cores of each island's part of the group keep its counters, and the others are
    /// ranks.
    FORCE_INLINE Partition workers_on(uint32_t holder) const {
        const Partition part = ranks_on(holder, first_, size_);
        return {part.start, part.len > args_.counters ? part.len - args_.counters : 0};
    }
    FORCE_INLINE uint32_t ranks_before(uint32_t holder) const {
        uint32_t ranks = 0;
        for (uint32_t earlier = 0; earlier < holder; ++earlier) {
            ranks += workers_on(earlier).len;
        }
        return ranks;
    }
    FORCE_INLINE uint32_t own_rank() const {
        const Partition workers = workers_on(island());
        const uint32_t index = role_.me() - workers.start;
        return islands() == 1        ? index
               : index < workers.len ? ranks_before(island()) + index
                                     : ranks_ + index - workers.len;
    }

    /// Where a rank of the run is.
    struct Home {
        uint32_t holder;
        uint32_t index;  ///< Among the ranks of its part.
        uint32_t core;   ///< On its island, as is the next.
        uint32_t counter;
    };
    FORCE_INLINE Home home_of(uint32_t rank) const {
        uint32_t holder = 0;
        for (; holder + 1 < islands() && rank >= workers_on(holder).len; ++holder) {
            rank -= workers_on(holder).len;
        }
        const uint32_t start = workers_on(holder).start - first_rank(holder);
        return {holder, rank, start + rank, start + workers_on(holder).len + rank % args_.counters};
    }

    /// Always false.
    [[gnu::cold, gnu::noinline]] bool give_up(uint32_t code, uint32_t where, uint32_t position,
                                              uint32_t seen = 0) const {
        if (state_.gave_up.where == 0) {
            state_.gave_up = {where, position, sequence_, seen};
        }
        return role_.give_up(code, where);
    }

    [[gnu::cold]] bool refuse(uint32_t where, uint32_t position, const WaitLabel& reason) const {
        common().explain_give_up(reason);
        return give_up(kGaveBadItem, where, position, reason.first);
    }

    /// Waits, within the wait limit, until a count has reached `value`. `seen` is its last value.
    FORCE_INLINE bool await_count(uint32_t address, uint32_t& seen, uint32_t value, uint32_t where,
                                  const WaitLabel& what) const {
        while (newer(value, seen)) {
            const WordChange change =
                common().await_change(address, seen, role_.wait_cycles(), placed(what, where));
            if (change.end != WaitEnd::kReady) {
                return give_up(static_cast<uint32_t>(change.end), where, value, seen);
            }
            seen = change.word;
        }
        return true;
    }

    const Role& role_;
    MessageState& state_;
    const MessageArgs args_;
    const uint32_t sequence_;
    const uint32_t first_;
    const uint32_t size_;
    const uint32_t ranks_;
    const uint32_t rank_;
    const uint32_t slot_bytes_;
};

#ifndef COMPILE_FOR_TRISC

/// A mover's view: where the queues and their commit bits are.
class MessageQueues : protected MessageRun {
protected:
    MessageQueues(const Core& core, const km_command_t& command)
        : MessageRun(core, command),
          commits_(args_.commit_words() <= kCommitWords
                       ? SUNFLECK_KM_TALK(commits)
                       : common().buffer_shape(kCommitBuffer).base),
          lap_shift_(__builtin_ctz(args_.queue_messages)) {}

    /// The queues' chunks are interleaved, so that short queues touch little memory.
    FORCE_INLINE uint64_t queue_address(const Home& home, uint32_t position) const {
        const uint32_t page = chunk_of(position) * (SUNFLECK_COLUMNS * SUNFLECK_ROWS) + home.core;
        return relayed(home.holder,
                       sunfleck::device::interleaved_address<true>(
                           islands() == 1 ? args_.queue_address
                                          : in_l1<IslandBook>(kIslandBook).queues[home.holder],
                           kChunk * slot_bytes_, page, position % kChunk * slot_bytes_, noc_index));
    }

    /// On another island, its link core takes the steps of a send for the sender.
    FORCE_INLINE static uint64_t relayed(uint32_t holder, uint64_t address) {
        return holder == island() ? address
                                  : on_island(holder, address) | sunfleck::device::kRelayed;
    }
    FORCE_INLINE static uint64_t address_on(uint32_t holder, uint32_t core, uint32_t address) {
        return relayed(holder, sunfleck::device::core_address(core, address));
    }
    FORCE_INLINE uint32_t direct_slot(uint32_t index) const {
        return kDirectBook + sizeof(DirectBook) + index * slot_bytes_;
    }

    FORCE_INLINE uint32_t commit_address(uint32_t position) const {
        return commits_ + 4 * chunk_of(position);
    }

    FORCE_INLINE uint32_t lap_of(uint32_t position) const { return position >> lap_shift_; }
    /// Never 0.
    FORCE_INLINE uint32_t mark_of(uint32_t position) const { return lap_of(position) % 0xFFFF + 1; }

    const uint32_t commits_;

private:
    FORCE_INLINE uint32_t chunk_of(uint32_t position) const {
        return (position & (args_.queue_messages - 1)) / kChunk;
    }

    const uint32_t lap_shift_;
};

#endif

}  // namespace km::detail
