// The constants of the Blackhole time model, in cycles unless named otherwise. docs/timing.md
// explains the model, lists the costs that are kept elsewhere, and has a table made from this file.
//
// Sources: ISA, Tenstorrent's ISA documentation; LAT, tt-metal's table of measured NoC transfers;
// KM, Komorebi's published times. Fitted constants were chosen to match the named rows.
#pragma once

#include <cstdint>

#include "base/fitted.hpp"
#include "sim/clock.hpp"

namespace sunfleck::blackhole {

using sim::Cycles;
using sim::kNever;

namespace costs {

// Clocks.
constexpr Cycles kCyclesPerMicrosecond = 1350;  // KM.
constexpr Cycles kCyclesPerTick = 27;           // KM: the dispatcher's timer runs at 50 MHz.

// Issuing a call, beside the instructions at its call site, which are metered.
/// Filling in the NoC's registers for a read from L1. Fitted to the slopes of LAT's 64-byte rows.
SUNFLECK_FITTED(Cycles, kIssueL1Read, 29);
/// The same for a write to L1. Fitted likewise.
SUNFLECK_FITTED(Cycles, kIssueL1Write, 18);
/// The same for a read from DRAM. Fitted likewise, and to V2.
SUNFLECK_FITTED(Cycles, kIssueDramRead, 17);
/// The same for a write to DRAM. Fitted likewise, and to V3.
SUNFLECK_FITTED(Cycles, kIssueDramWrite, 21);
/// A page call shares this much with the arithmetic that finds the page, which is metered. Fitted
/// likewise.
SUNFLECK_FITTED(Cycles, kPageCallSaving, 7);
/// An addition or an inline write. Not published.
inline const Cycles kIssueAtomic = kIssueL1Write;
constexpr Cycles kBarrier = 10;  // ISA: a NoC register's load, and a branch.

// Circular buffers and words in L1.
constexpr Cycles kBufferWait = 14;     // Estimated from ISA: a load, and the arithmetic around it.
constexpr Cycles kBufferAdvance = 10;  // A push or a pop. Estimated likewise.
/// What a wait with a limit adds: the clock, the stop flag and the ring's end.
SUNFLECK_FITTED(Cycles, kTimedWait, 71);  // Fitted to C4, C5, V6 and T2.
constexpr Cycles kL1Load = 8;             // ISA: a load from L1.
constexpr Cycles kL1Store = 5;            // ISA: a store to L1.
constexpr Cycles kMailbox = 4;            // A word from one CPU to another. Estimated from ISA.
constexpr Cycles kClockRead = 7;          // ISA: a register's load.

// The C library. Nothing is published: these count the instructions of plain loops.
constexpr Cycles kLibraryCall = 10;       // The call and its return. Estimated.
constexpr Cycles kLibraryCopy = 4;        // For a word: a load, a store, and a share of the loop.
constexpr Cycles kLibraryFill = 2;        // For a word, likewise.
constexpr Cycles kLibraryScan = 5;        // For a byte: a load, a step and a branch.
constexpr Cycles kLibraryRounding = 30;   // floor, ldexp and their like. Estimated.
constexpr Cycles kLibraryFunction = 150;  // exp, sin and their like. Estimated.

// Only in ttnn's kernels.
/// A float's division or square root, which its compiler does in software.
constexpr unsigned kSoftwareDivide = 100;  // Estimated.

// The network.
constexpr Cycles kHop = 9;  // ISA: from one router to the next.
/// From a tile to its router, and from the last router to its tile. Fitted to LAT's single
/// transfers.
SUNFLECK_FITTED(Cycles, kEnterAndLeave, 30);
constexpr uint32_t kFlitBytes = 64;  // ISA: the width of a link.
/// Into or out of a tile. Between routers a flit takes one cycle.
SUNFLECK_FITTED(double, kCyclesPerFlit, 1.03);  // Fitted to the slopes of LAT's long transfers.
/// Requests and writes keep to one virtual channel, which a packet holds for at least this long at
/// each link.
SUNFLECK_FITTED(double, kChannelTurn, 11.1);  // Fitted to V5 and the rates of reservations.
/// Reserving a multicast's tree, beside the way to its farthest core. Fitted to LAT.
SUNFLECK_FITTED(Cycles, kMulticastSetUp, 6);
/// Each hop of that way, there and back. Fitted likewise.
SUNFLECK_FITTED(Cycles, kMulticastSetUpPerHop, 16);
/// The sender's time for each receiver's acknowledgement. Fitted to LAT's large multicasts.
SUNFLECK_FITTED(double, kCyclesPerAcknowledgement, 0.4);

// Congestion, all fitted to V1, V4 and V5.
/// What a link loses when a packet has to stop for it, as a share of that packet's time.
SUNFLECK_FITTED(double, kWriteStall, 0.48);
/// Writes share one virtual channel and replies have several, so replies stall less.
SUNFLECK_FITTED(double, kReplyStall, 0.105);
/// The loss grows with the crowd, and is whole once the link is this many writes behind.
SUNFLECK_FITTED(unsigned, kWritesForFullStall, 12);
/// The same for replies.
SUNFLECK_FITTED(unsigned, kRepliesForFullStall, 6);
/// How much of a packet's wait the routers absorb before its sender is held up.
SUNFLECK_FITTED(double, kWriteBuffering, 34);
/// The same for a reply.
SUNFLECK_FITTED(double, kReplyBuffering, 220);
/// For each hop of a read request: the share of its target's queue that later requests get ahead.
SUNFLECK_FITTED(double, kOvertakenPerHop, 0.025);

// DRAM.
constexpr double kBankBytesPerCycle = 47.4;  // ISA: 512 GB/s over 8 banks.
/// A bank's endpoint takes this long for a packet, beyond the bank's time. Fitted to LAT.
SUNFLECK_FITTED(double, kEndpointPacketCycles, 5.4);
/// And at least this long in all.
constexpr double kEndpointLeastCycles = 16.4;  // tt-metal issue 55898.
/// The work that a bank accepts before it holds writes up. Fitted to LAT's runs of 16 writes.
SUNFLECK_FITTED(double, kBankWriteQueue, 280);
/// From a request's turn to its first byte. Fitted to LAT's single transfers.
SUNFLECK_FITTED(Cycles, kDramReadLatency, 110);
/// From a write's last byte to its acknowledgement. Fitted likewise.
SUNFLECK_FITTED(Cycles, kDramWriteLatency, 17);

// Ethernet links between cards, each way.
constexpr uint32_t kLinkPacketBytes = 4352;   // KM.
constexpr double kLinkBytesPerCycle = 37.04;  // ISA: 400 Gbit/s.
/// What its core spends on a packet.
SUNFLECK_FITTED(double, kLinkPacketCycles, 100);  // Fitted to L3.
/// From the first byte's leaving one card's NoC to its entering the other's.
SUNFLECK_FITTED(Cycles, kLinkLatency, 3900);  // Fitted to L2.

// A core that others poll.
/// Its time for each look of a core that polls it flat out, as the readers of Komorebi 0.1 do.
SUNFLECK_FITTED(double, kPollTurn, 70);  // Fitted to T4 and T5.

// Work of Komorebi's runtime that the instructions of ours do not show.
constexpr Cycles kLineToL1 = 16 * kL1Store;  // ISA: 64 bytes are stored word by word.
/// A broadcast's counts are in L1: a load and two stores, less the 4 cycles that metering sees.
constexpr Cycles kBlockCounts = kL1Load + 2 * kL1Store - 4;  // ISA.
/// Closing a command, before the report to the leader.
SUNFLECK_FITTED(Cycles, kCloseCommand, 282);  // Fitted to O1.
/// Emptying a CPU's instruction cache for an overlay.
SUNFLECK_FITTED(Cycles, kOverlayInstall, 295);  // Fitted to O2.
constexpr Cycles kOverlayCall = 20;             // The jump through the slot's table. Estimated.

// The dispatcher, an X280 core. The first five are for a clock of 1,000 MHz, and scale with it.
/// Its work to send a command out.
SUNFLECK_FITTED(Cycles, kDispatchIssue, 900);  // Fitted to C1, C2 and X4.
/// Its work to finish one.
SUNFLECK_FITTED(Cycles, kDispatchRetire, 920);  // Likewise.
/// From taking a command until its words leave for the cores.
SUNFLECK_FITTED(Cycles, kDispatchSendLatency, 600);  // Likewise.
/// From a report's landing until it is seen.
SUNFLECK_FITTED(Cycles, kDispatchReceiveLatency, 540);  // Likewise.
/// Interpreting one operation or node of a graph or a stream.
constexpr Cycles kEngineOperation = 16;  // Estimated.
/// Instruction-cache misses in a handler's first command.
SUNFLECK_FITTED(uint32_t, kColdHandler, 739);  // Fitted to C1, C4 and T1.
/// The host's work for each island's part of a command.
SUNFLECK_FITTED(Cycles, kHostPart, 1620);  // Fitted to L1.
constexpr Cycles kCoreReset = 2'160'000;   // KM: 1.6 ms, with its kernels' new start.
constexpr Cycles kHostReset = 87'750'000;  // KM: 65 ms, where the host has to do that.
constexpr Cycles kChannelCall = 270'000;   // KM: 0.2 ms of the host's, for a transfer during a run.
constexpr double kChannelReadBytesPerCycle = 2.39;   // KM: 20 MiB in 6.7 ms, with the call.
constexpr double kChannelWriteBytesPerCycle = 2.93;  // KM: 20 MiB in 5.5 ms, likewise.
constexpr Cycles kHostLatency = 1350;  // One way over PCIe; part of no command's time. Estimated.

}  // namespace costs
}  // namespace sunfleck::blackhole
