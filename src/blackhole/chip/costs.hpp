// The constants of the Blackhole time model, in cycles unless named otherwise. docs/timing.md
// explains the model, lists the costs that are kept elsewhere, and has a table made from this file.
//
// Sources: ISA, Tenstorrent's ISA documentation; LAT, tt-metal's table of measured NoC transfers;
// KM, Komorebi's published times. "Fitted" constants were chosen to match the named figures.
#pragma once

#include <cstdint>

#include "sim/clock.hpp"

namespace sunfleck::blackhole {

using sim::Cycles;
using sim::kNever;

namespace costs {

// Clocks.
constexpr Cycles kCyclesPerMicrosecond = 1350;  // KM.
constexpr Cycles kCyclesPerTick = 27;           // KM: the dispatcher's timer runs at 50 MHz.

// Issuing a call, beside the instructions at its call site, which are metered.
constexpr Cycles kIssueL1Read = 29;     // Fitted to the slopes of LAT's 64-byte rows.
constexpr Cycles kIssueL1Write = 17;    // Likewise.
constexpr Cycles kIssueDramRead = 16;   // Likewise.
constexpr Cycles kIssueDramWrite = 20;  // Likewise.
/// A page call shares this much with the arithmetic that finds the page, which is metered.
constexpr Cycles kPageCallSaving = 8;           // Fitted likewise.
constexpr Cycles kIssueAtomic = kIssueL1Write;  // Not published.
constexpr Cycles kBarrier = 10;                 // ISA: a NoC register's load, and a branch.

// Circular buffers and words in L1.
constexpr Cycles kBufferWait = 14;     // Estimated from ISA: a load, and the arithmetic around it.
constexpr Cycles kBufferAdvance = 10;  // A push or a pop. Estimated likewise.
/// What a wait with a limit adds: the clock, the stop flag and the ring's end.
constexpr Cycles kTimedWait = 64;  // Fitted to C4 and C5.
constexpr Cycles kL1Load = 8;      // ISA.
constexpr Cycles kL1Store = 5;     // ISA.
constexpr Cycles kMailbox = 4;     // Estimated from ISA.
constexpr Cycles kClockRead = 7;   // ISA: a register's load.

// The C library. Nothing is published: these count the instructions of plain loops.
constexpr Cycles kLibraryCall = 10;       // Estimated.
constexpr Cycles kLibraryCopy = 4;        // For a word: a load, a store, and a share of the loop.
constexpr Cycles kLibraryFill = 2;        // For a word, likewise.
constexpr Cycles kLibraryScan = 5;        // For a byte: a load, a step and a branch.
constexpr Cycles kLibraryRounding = 30;   // floor, ldexp and their like. Estimated.
constexpr Cycles kLibraryFunction = 150;  // exp, sin and their like. Estimated.

// The network.
constexpr Cycles kHop = 9;               // ISA.
constexpr Cycles kEnterAndLeave = 30;    // Each way. Fitted to LAT's single transfers.
constexpr uint32_t kFlitBytes = 64;      // ISA.
constexpr double kCyclesPerFlit = 1.03;  // LAT: slopes of the 2 KiB and 16 KiB rows.
/// Reserving a tree takes about a round trip to its farthest core.
constexpr Cycles kMulticastSetUp = 6;              // Fitted to LAT.
constexpr Cycles kMulticastSetUpPerHop = 16;       // Likewise.
constexpr double kCyclesPerAcknowledgement = 0.4;  // Fitted to LAT's multicast to 110 cores.

// Congestion, all fitted to V1 and V4.
/// What a link loses when a packet has to stop for it, as a share of that packet's time.
constexpr double kWriteStall = 0.5;
/// Writes share one virtual channel and replies have several, so replies stall less.
constexpr double kReplyStall = 0.1;
/// The loss grows with the crowd, and is whole once the link is this many packets behind.
constexpr unsigned kPacketsForFullStall = 12;
/// How much of a packet's wait the routers absorb before its sender is held up.
constexpr double kWriteBuffering = 34;
constexpr double kReplyBuffering = 400;  // Likewise.
/// For each hop of a read request: the share of its target's queue that later requests get ahead.
constexpr double kOvertakenPerHop = 0.025;

// DRAM.
constexpr double kBankBytesPerCycle = 47.4;    // ISA: 512 GB/s over 8 banks.
constexpr double kEndpointPacketCycles = 5.4;  // LAT: one bank's 2 KiB rows, less the bank's time.
constexpr double kEndpointLeastCycles = 16.4;  // tt-metal issue 55898.
constexpr double kBankWriteQueue = 280;        // Fitted to LAT's runs of 16 writes.
constexpr Cycles kDramReadLatency = 116;       // Fitted to LAT's single transfers.
constexpr Cycles kDramWriteLatency = 16;       // Likewise.

// Ethernet links between cards, each way.
constexpr uint32_t kLinkPacketBytes = 4352;   // KM.
constexpr double kLinkBytesPerCycle = 37.04;  // ISA: 400 Gbit/s.
constexpr double kLinkPacketCycles = 100;     // What its core spends on a packet. Fitted to L3.
/// From the first byte's leaving one card's NoC to its entering the other's.
constexpr Cycles kLinkLatency = 3900;  // Fitted to L2.

// Overlays.
constexpr Cycles kOverlayCall = 20;  // The jump through the slot's table. Estimated.

// The dispatcher, an X280 core. These four are for a clock of 1,000 MHz, and scale with it.
constexpr Cycles kDispatchIssue = 900;           // Fitted to C1 and C2.
constexpr Cycles kDispatchRetire = 920;          // Likewise.
constexpr Cycles kDispatchSendLatency = 600;     // Likewise.
constexpr Cycles kDispatchReceiveLatency = 540;  // Likewise.
/// Instruction-cache misses in a handler's first command.
constexpr Cycles kColdHandler = 700;  // Fitted to C1.
/// The host's work for each island's part of a command.
constexpr Cycles kHostPart = 1620;         // Fitted to L1.
constexpr Cycles kCoreReset = 2'160'000;   // KM: 1.6 ms, with its kernels' new start.
constexpr Cycles kHostReset = 87'750'000;  // KM: 65 ms, where the host has to do that.
constexpr Cycles kChannelCall = 270'000;   // KM: 0.2 ms of the host's, for a transfer during a run.
constexpr double kChannelReadBytesPerCycle = 2.39;   // KM: 20 MiB in 6.7 ms, with the call.
constexpr double kChannelWriteBytesPerCycle = 2.93;  // KM: 20 MiB in 5.5 ms, likewise.
constexpr Cycles kHostLatency = 1350;  // One way over PCIe; part of no command's time. Estimated.

}  // namespace costs
}  // namespace sunfleck::blackhole
