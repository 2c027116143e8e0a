// How a kernel reaches the software card. Shared by kernels and the host; private to Sunfleck.
//
// A pointer or a reference that a kernel passes is a 32-bit address in its core's window, which the
// host has to translate: see blackhole/chip/kernel_cpu.hpp.
#pragma once

#include <stdint.h>

#include "sunfleck_device/compute_calls.h"

namespace sunfleck::device {

/// What a CPU can read about itself without a call. The loader puts it among the kernel's data.
struct CpuView {
    uint32_t arguments;
    uint32_t argument_count;
    uint32_t common_arguments;
    uint32_t common_argument_count;
    uint16_t core;  ///< Its rank, which counts on from card to card.
    uint8_t column, row;
    uint8_t first_column, first_row;  ///< Of the cores that run this program.
    uint8_t card;
};

/// A wait's limit, in cycles. Any but kUntimed also ends at the CPU's cancel word.
constexpr uint64_t kUntimed = 0;
constexpr uint64_t kUntilStop = ~uint64_t{0};

/// The values are Komorebi's give-up codes.
enum class WaitEnd : uint32_t {
    kReady = 0,
    kStopped = 1,
    kLimit = 2,
    kWrapsAround = 3,
    kAborted = 7
};

/// What a wait is for, in a report of a hang. Each {} in the literal stands for the next number,
/// and each {group} for the next as a command's group word.
struct WaitLabel {
    const char* text;
    uint32_t first = 0;
    uint32_t second = 0;
    bool is_idle = false;     ///< The kernel has done its part, and waits between commands.
    bool may_expire = false;  ///< Reaching the limit is no give-up.
    uint8_t place = 0;        ///< The runtime's number for this wait, if it has one.
};

struct WordChange {
    WaitEnd end;
    uint32_t word;
};

enum class Until : uint32_t { kEqual, kAtLeast, kDifferent, kReached /* at least, wrapping */ };

enum class Printed : uint32_t {
    kSigned,
    kUnsigned,
    kFloat,
    kCharacter,
    kWidth,
    kPrecision,
    kBase,
    kFixed
};

struct BufferShape {
    uint32_t base;
    uint32_t page_bytes;
    uint32_t pages;  ///< 0 if the program has no such buffer.
};

/// Work that km:: does on the card, and that our instructions for it do not show. Each has its
/// cycles in blackhole/chip/costs.hpp.
enum class Toll : uint32_t {
    kL1Load,  ///< What a load from L1 takes beyond one that is metered.
    kLineToL1,
    kTimedWait,
    kBufferTurn,  ///< A wait with a limit for a page, and its push or pop.
    kBlockCounts,
    kCloseCommand,
    kOverlayInstall,
};

/// Steps of polling a word on another core. None moves data: see blackhole/noc/counters.hpp.
enum PollStep : uint32_t {
    /// From now on, the CPU counts as one that reads the word again and again.
    kBeginPolls = 1,
    /// The look that finds the news. A barrier for additions waits for it.
    kLastPoll = 2,
    kStopPolls = 4,
};

struct CommonCalls {
    WaitEnd (*reserve_back)(uint32_t buffer, uint32_t pages, uint64_t limit);
    /// `reserve_back`, for a report of a hang that says what the pages stand for. They may cross
    /// the buffer's end.
    WaitEnd (*reserve_for)(uint32_t buffer, uint32_t pages, uint64_t limit, const WaitLabel& label);
    WaitEnd (*wait_front)(uint32_t buffer, uint32_t pages, uint64_t limit);
    void (*push_back)(uint32_t buffer, uint32_t pages);
    void (*pop_front)(uint32_t buffer, uint32_t pages);
    uint32_t (*write_pointer)(uint32_t buffer);
    uint32_t (*read_pointer)(uint32_t buffer);
    void (*set_pointer)(uint32_t buffer, bool of_back, uint32_t address);
    /// The next tile is packed so many bytes after the write pointer.
    void (*set_packed)(uint32_t buffer, uint32_t bytes);
    bool (*can_reserve)(uint32_t buffer, uint32_t pages);
    bool (*is_available)(uint32_t buffer, uint32_t pages);
    BufferShape (*buffer_shape)(uint32_t buffer);
    /// For a check: these bytes are the kernel's own, and in no buffer or tensor.
    void (*name_scratch)(uint32_t local, uint32_t bytes);

    /// Stores a word at this CPU's time, and wakes those who wait for it.
    void (*store_word)(uint32_t local, uint32_t value);
    /// Loads a word at this CPU's time.
    uint32_t (*load_word)(uint32_t local);
    WaitEnd (*await_word)(uint32_t local, Until test, uint32_t value, uint64_t limit,
                          const WaitLabel& label);
    /// Waits for the word to differ from `seen`, and loads it. A report shows only the label.
    WordChange (*await_change)(uint32_t local, uint32_t seen, uint64_t limit,
                               const WaitLabel& label);
    /// Between two tests of a polled condition: parks until anything happens on this core, or
    /// until the clock reads `until`. Call `end_polling` after the last test.
    void (*await_activity)(uint64_t until, const WaitLabel& label);
    void (*end_polling)();
    /// Unlike `clock`, this does not make a polled condition count as one on the clock.
    bool (*has_passed)(uint64_t time);
    /// This CPU's timed waits end once that word is not 0. It is named once, and not in each wait,
    /// because passing an argument is metered.
    void (*cancel_waits_by)(uint32_t local);
    /// From unpack to both math and pack, in order.
    void (*mailbox_send)(uint32_t value);
    uint32_t (*mailbox_receive)();
    uint64_t (*clock)();
    /// Passes time: a cost that no instruction shows, or a sleep.
    void (*spend)(uint64_t cycles);
    void (*pay)(Toll toll, uint32_t times);
    /// `steps` are PollSteps, and `core` is one of this card's.
    void (*poll_core)(uint32_t core, uint32_t steps, uint32_t noc);

    void (*print_text)(const char* text, uint32_t length);
    /// `format` is what followed the colon in a {} field, or null for the stream's settings.
    void (*print_value)(Printed kind, uint64_t bits, const char* format, uint32_t length);
    void (*waypoint)(const char* text);
    /// Ends the run. Each {} in the message stands for the next number.
    void (*fail)(const char* rule, const WaitLabel& message);
    /// The same for a rule after which a kernel can go on: it returns, unless the rule's severity
    /// is error. An empty `fix` stands for the rule's own.
    void (*report)(const char* rule, const WaitLabel& message, const char* fix);
    /// Says why the caller is about to give up, for the report of the missed deadline.
    void (*explain_give_up)(const WaitLabel& reason);
    /// Opens a profiler zone; null closes the innermost.
    void (*zone)(const char* name);
};

/// Options of a transfer. The low bit is the NoC.
enum TransferFlag : uint32_t {
    kOnNoc1 = 1,
    kPosted = 2,
    kLoopback = 4,
    kLinked = 8,
    kOnePacket = 16,
    /// The three bits from here: 0 for the call's usual virtual channel, or another's number + 1.
    kFirstChannel = 32,
    // The rest stay with the CPU: no packet carries them.
    /// It is issued from the command buffer for semaphores, and leaves that of writes alone.
    kFromRegisterBuffer = 256,
    /// The call itself waits while many requests of its id are outstanding.
    kThrottled = 512,
    /// For the state of writes, and not that of reads.
    kOfWrites = 1024,
};

/// What a barrier waits for.
enum BarrierFlag : uint32_t {
    kReadsLanded = 2,
    kWritesLeft = 4,
    kWritesAcknowledged = 8,
    kAtomicsAcknowledged = 16,
    kPostedWritesLeft = 32,
};

constexpr uint32_t kEveryTag = ~uint32_t{0};
/// A length that is left as the command buffer has it.
constexpr uint32_t kBytesOfState = ~uint32_t{0};

struct DataflowCalls {
    void (*read)(uint64_t source, uint32_t local, uint32_t bytes, uint32_t flags);
    void (*write)(uint32_t local, uint64_t target, uint32_t bytes, uint32_t flags);
    /// The same for a page of the tensor at `base`, which lets the card tell whose page it is.
    void (*read_page)(uint64_t source, uint32_t local, uint32_t bytes, uint32_t flags,
                      uint32_t base, uint32_t page);
    void (*write_page)(uint32_t local, uint64_t target, uint32_t bytes, uint32_t flags,
                       uint32_t base, uint32_t page);
    void (*multicast)(uint32_t local, uint64_t targets, uint32_t bytes, uint32_t receivers,
                      uint32_t flags);
    void (*write_word)(uint64_t target, uint32_t value, uint32_t byte_enable, uint32_t flags);
    /// If `old_value` is not 0, the word before the addition lands at that local address.
    void (*add)(uint64_t target, uint32_t amount, uint32_t old_value, uint32_t flags);
    void (*multicast_add)(uint64_t targets, uint32_t amount, uint32_t receivers, uint32_t flags);
    /// `flags` holds the NoC and BarrierFlags.
    void (*barrier)(uint32_t flags, uint32_t tag);
    /// `barrier`, if that would not have to wait for the network.
    bool (*try_barrier)(uint32_t flags, uint32_t tag);
    /// For the later reads, or with kWritesLeft among the flags for the later writes.
    void (*set_tag)(uint32_t tag, uint32_t flags);
    /// Changes the CPU's own count of the reads that it has issued.
    void (*count_reads)(int32_t more, uint32_t flags);
    /// Fills in a command buffer's tile, length and, for writes, flags.
    void (*set_state)(uint64_t tile, uint32_t bytes, uint32_t flags);
    /// A transfer with whatever the command buffer holds. `remote` is an address on its tile.
    void (*with_state)(uint32_t remote, uint32_t local, uint32_t bytes, uint32_t flags);
};

/// In a NoC address, these bits name another card: its number + 1. Only km:: sets them.
constexpr unsigned kFarCardShift = 60;
/// The link core at the far end makes this transfer for its sender, so only data crosses the link.
constexpr uint64_t kRelayed = uint64_t{1} << 63;

/// For a runtime that gives its cores one task after another, and brings code for them.
struct RuntimeCalls {
    /// Until `end_task`, this CPU's timed waits also end while the word at `local` holds `task`.
    /// Tasks count up from 1.
    void (*begin_task)(uint32_t task, uint32_t local);
    bool (*is_aborted)();
    /// Returns `is_aborted`.
    bool (*end_task)();
    /// Runs this CPU's part of an overlay, with two pointers. `is_fresh` says that it has been
    /// loaded since its last call.
    uint32_t (*call_overlay)(uint32_t number, bool is_fresh, uint32_t first, uint32_t second);
    /// Lays out another of the image's sets of buffers, and makes compute forget its start-up. The
    /// other CPUs must be waiting. Returns a buffer that still holds pages, or kBuffers if done.
    uint32_t (*switch_buffers)(uint32_t set);
    /// A word of L1 that only the host writes, between commands. Unlike a load, this lets the CPU
    /// run ahead.
    uint32_t (*table_word)(uint32_t local);
};

/// All function pointers: see jit/gates.hpp.
struct HostCalls {
    CommonCalls common;
    DataflowCalls dataflow;
    ComputeCalls compute;
    RuntimeCalls runtime;
};

}  // namespace sunfleck::device
