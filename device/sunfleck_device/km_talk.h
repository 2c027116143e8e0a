// The words through which cores talk: ports, broadcasts and routed messages. Shared by kernels and
// the host; private to Sunfleck. All are zero after a load.
#pragma once

#include "sunfleck_device/km_control.h"

namespace km::detail {

/// In a command's `hdr`: it was issued while a command on some of the same cores was in flight.
constexpr uint32_t kOverlapsBit = 1U << 15;

// Ports

struct Port {
    uint32_t count;
    uint32_t want;  ///< Not 0 only during a wait, or after one that failed.
};

/// The command and the group of one kernel's latest reduce.
struct LastReduce {
    uint32_t sequence;
    uint32_t group;
};

// Broadcasts

constexpr uint32_t kMostReceivers = 15;
constexpr uint32_t kWidestWindow = 8;

/// A count of blocks that belongs to one command, so that an earlier command's never passes.
constexpr uint32_t block_mark(uint32_t sequence, uint32_t blocks) {
    return sequence << 16 | blocks;
}
constexpr uint32_t blocks_marked(uint32_t mark, uint32_t sequence) {
    return mark >> 16 == (sequence & 0xFFFF) ? mark & 0xFFFF : 0;
}

/// What follows a block, in one multicast of 16 bytes.
struct alignas(16) ValidLine {
    uint32_t mark;
    uint32_t word;
    uint32_t has_word;
};

struct BroadcastState {
    ValidLine valid[kWidestWindow];  ///< By slot.
    /// On the sender, by receiver: blocks that its compute has popped, and words that it has taken.
    uint32_t released[kMostReceivers];
    uint32_t taken[kMostReceivers];
    // For the host.
    uint32_t last_mark;
    uint32_t blocks;
    uint32_t wait_cycles;
    uint32_t done;
    struct {
        uint32_t where, broadcast, block, sequence;
    } gave_up;
};

// Routed messages

constexpr uint32_t kPacketBuffer = 26;
constexpr uint32_t kOutboxBuffer = 27;
constexpr uint32_t kBinBuffer = 28;
/// Holds the commit bits of a queue that is too long for `Talk::commits`.
constexpr uint32_t kCommitBuffer = 29;

constexpr uint32_t kLineBytes = 64;
constexpr uint32_t kMostBins = 16;
constexpr uint32_t kMostHandlers = 4;
constexpr uint32_t kPacketPages = 2;
/// A queue is cut into chunks of this many positions: one DRAM page, and one word of commit bits.
constexpr uint32_t kChunk = 32;
constexpr uint32_t kCommitWords = 2048;

/// The outbox is counted in steps of kPostStep. Below that, `MessageState::posted` tells the writer
/// that compute has run out of work, or that the run is over.
enum : uint32_t { kPostFlush = 1, kPostEnd = 2, kPostStep = 4 };

/// The first program arguments of a dynamic program. Compute gets only the first three words.
struct MessageArgs {
    uint8_t handlers[kMostHandlers];
    uint8_t message_lines;
    uint8_t body_lines;
    uint8_t counters;
    uint8_t quota_by_group;
    uint32_t max_live;

    uint32_t queue_address;
    uint32_t queue_messages;
    uint16_t bins;
    /// Idle readers crowd the counter cores, as in release 0.1 of Komorebi.
    uint16_t polls_flat_out;
    uint32_t idle_cycles;
    uint32_t flush_age;

    constexpr uint32_t message_bytes() const { return message_lines * kLineBytes; }
    constexpr uint32_t body_bytes() const { return body_lines * kLineBytes; }
    /// A message and the room for its body, which travel together.
    constexpr uint32_t slot_bytes() const { return message_bytes() + body_bytes(); }
    constexpr uint32_t packet_messages() const { return body_lines == 0 ? kChunk : 4; }
    constexpr uint32_t packet_page_bytes() const {
        return kLineBytes + packet_messages() * slot_bytes();
    }
    constexpr uint32_t outbox_pages() const { return body_lines == 0 ? 64 : 8; }
    /// `MessageState::sorted` moves in these steps, so that it seldom wakes those who wait for it.
    constexpr uint32_t sorted_step() const { return outbox_pages() / 8 * kPostStep; }
    constexpr uint32_t bin_messages() const {
        const uint32_t fitting = kChunk * message_lines / (message_lines + body_lines);
        return fitting != 0 ? fitting : 1;
    }
    constexpr uint32_t commit_words() const { return queue_messages / kChunk; }
    constexpr bool starts_run(uint32_t handler) const {
        return handler != 0 && (handlers[0] == handler || handlers[1] == handler ||
                                handlers[2] == handler || handlers[3] == handler);
    }
};

/// The reader looks for no packet while the outbox holds more messages than there can be bins.
constexpr uint32_t kShortBacklog = kMostBins * kPostStep;

/// `MessageState::packets` has this bit, and the command's sequence number, once a run has ended.
constexpr uint32_t kRunEnded = 1U << 31;

/// Compute's account of a run.
struct MessageCounts {
    uint32_t sent;
    uint32_t forwarded;
    uint32_t consumed;
    uint32_t received;  ///< In packets that `next` has returned.
    uint32_t handled;   ///< In packets that were given to `done`.
    uint32_t quota;
};

/// What a rank tells the dispatcher, at kReportMail + 16 * core of its mailbox.
struct alignas(16) IdleReport {
    uint32_t sequence;  ///< Of the run; 0 says "busy".
    uint32_t posted;    ///< Sent and forwarded.
    uint32_t handled;
    uint32_t ended;  ///< Forwarded and consumed.
};
constexpr uint32_t kReportMail = 2048;

// X280 ports

struct alignas(16) PortLine {
    uint32_t sequence;
    uint32_t words[3];
};

struct X280PortState {
    PortLine answer, told;
    PortLine asking, telling;  ///< The sources of what it sends.
    uint32_t server;           ///< The cluster that serves this core, or 0.
    uint32_t sender;           ///< 1 + the record of the kernel that has sent.
};

/// In a work cluster's mailbox: each core's ask and tell, and then a message for each X280 rank.
constexpr uint32_t port_mail(uint32_t core, bool tells) {
    return (2 * core + (tells ? 1 : 0)) * sizeof(PortLine);
}
constexpr uint32_t kMostMessageBytes = 256;
constexpr uint32_t rank_mail(uint32_t x280_rank) {
    return port_mail(KM_CORES_MAX, false) + x280_rank * kMostMessageBytes;
}

// Collectives

struct Meeting {
    uint32_t members;  ///< Of this core's part of the group, that have come.
    uint32_t leaders;  ///< Of the other parts.
    uint32_t released;
    uint32_t is_under_way;
};

struct MessageState {
    IdleReport report;
    uint32_t end;       ///< The dispatcher writes the run's sequence number here.
    uint32_t packets;   ///< Handed to compute.
    uint32_t awaited;   ///< The packet, from 1, that compute has last had to wait for.
    uint32_t done[3];   ///< Packets that unpack, math and pack have finished with.
    uint32_t posted;    ///< Put into the outbox.
    uint32_t sorted;    ///< Taken out of it; may lag.
    uint32_t flushed;   ///< Taken out of it, when the bins were last all empty.
    uint32_t reserved;  ///< Where a counter core's answer lands.
    // For the host.
    uint32_t head;
    MessageCounts counts;
    uint32_t earlier_head, earlier_sent, earlier_consumed;  ///< Of the load's finished runs.
    uint32_t counter_run, counter_serves;
    struct {
        uint32_t where, position, run, seen;
    } gave_up;
};

struct Talk {
    Port ports[KM_PORTS];
    /// Leave to send again, by the port that the part goes to. The last is the owner form's.
    uint32_t credits[KM_PORTS];
    uint32_t far_credit;  ///< The same, for the part of a reduce that crosses to another island.
    Meeting meeting;
    LastReduce arrivals, emissions, far_arrivals, far_emissions;
    uint32_t collectives_refused;
    X280PortState x280;
    BroadcastState broadcasts[KM_BROADCASTS];
    MessageState messages;
    uint32_t tails[KM_CORES_MAX];  ///< On a counter core, by rank: queue positions given out.
    uint32_t commits[kCommitWords];
};

static_assert(kTalkAddress + sizeof(Talk) <=
              sunfleck::device::kControlAddress + sunfleck::device::kControlBytes);

}  // namespace km::detail

/// The card's address of a member of km::detail::Talk.
#define SUNFLECK_KM_TALK(member) \
    static_cast<uint32_t>(::km::detail::kTalkAddress + offsetof(::km::detail::Talk, member))
