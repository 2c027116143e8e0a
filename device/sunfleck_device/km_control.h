// The words through which a core's kernels, and the dispatcher, run commands. Shared by kernels
// and the host; private to Sunfleck.
#pragma once

#include <stddef.h>

#include "komorebi/abi/km_abi.h"
#include "sunfleck_device/l1_map.h"

namespace km {

/// The first runtime arguments of a mover. Compute gets the first four.
struct StartArgs {
    uint32_t me;
    uint32_t wait_limit;  ///< In units of 1,024 cycles; 0 for none.
    uint32_t idle_limit;
    uint32_t cores;
    uint32_t cold_handler_cycles;
    uint32_t traced_sequences;
    uint32_t trace_address;
    uint32_t control;  ///< The address of its control block.
    uint32_t reserved[11];
};

namespace detail {

constexpr uint32_t kMoverStartWords = sizeof(StartArgs) / 4;
constexpr uint32_t kComputeStartWords = 4;
constexpr uint32_t kLimitUnitCycles = 1024;
/// The X280 cluster on which the dispatcher runs.
constexpr uint32_t kDispatcherCluster = 0;
/// The most commands in flight: over an island, on one core, and with a block.
constexpr uint32_t kMostSlots = 64;
constexpr uint32_t kRingCommands = 16;
constexpr uint32_t kBlocks = 16;

constexpr uint32_t kMagic = 0x4B4D5231;

/// Values of the stop word, and of `Control::ends`.
enum : uint32_t { kEndExit = 1, kEndGaveUp = 2, kEndAborted = 3 };
/// The CPUs that follow the reader, which takes the commands.
enum : uint32_t { kWriterCpu, kUnpackCpu, kMathCpu, kPackCpu, kFollowers };

struct GiveUp {
    uint32_t code;
    uint32_t where;
    uint32_t slot;
    uint32_t sequence;
};

/// What a leader sends to the dispatcher, at `16 * slot` of its mailbox.
struct Acknowledgement {
    uint32_t sequence;
    uint32_t result;
    uint32_t unused[2];
};
/// Where in that mailbox a core says that its kernels have started.
constexpr uint32_t kCheckInMail = kMostSlots * sizeof(Acknowledgement);

struct TraceRecord {
    uint32_t taken;
    uint32_t written;
    uint32_t reported;
    uint32_t ring_passes;
};

/// Counts are of this core's commands, which arrive in `ring` in order.
struct Control {
    uint32_t magic;
    uint32_t stop;
    uint32_t accepted;
    uint32_t completed;
    uint32_t started[kFollowers];   ///< One more than the commands begun, once it is in `run`.
    uint32_t finished[kFollowers];  ///< Bodies that have returned; the first is the reader's.
    uint32_t ends[3];
    uint32_t last_reported;  ///< A sequence number.
    uint32_t torn_commands[4];
    GiveUp give_ups[3];
    uint32_t reports[kMostSlots];  ///< From the cores that report to this one, by slot.
    /// By slot: the sequence number of a command that is being given up.
    uint32_t aborted[kMostSlots];
    uint32_t switched;                                 ///< That of the latest change of program.
    uint8_t half_uses[2][sunfleck::device::kBuffers];  ///< By mover: see km::move.
    alignas(16) km_command_t ring[kRingCommands];
    Acknowledgement acknowledgement;
    uint8_t blocks[kBlocks][KM_BLOCK_BYTES_MAX];
};

/// From here to the end of the control area is for ports, broadcasts and messages.
constexpr uint32_t kTalkAddress =
    sunfleck::device::kControlAddress + (sizeof(Control) + 63) / 64 * 64;
static_assert(kTalkAddress < sunfleck::device::kControlAddress + sunfleck::device::kControlBytes);

}  // namespace detail
}  // namespace km

/// The card's address of a member of the control block.
#define SUNFLECK_KM_CONTROL(member)                             \
    static_cast<uint32_t>(::sunfleck::device::kControlAddress + \
                          offsetof(::km::detail::Control, member))
