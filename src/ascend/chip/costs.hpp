// Every constant of the time model. Times are cycles of the core's clock.
//
// The comment above a constant is its row in docs/ascend.md, and begins with its source: [D] is
// Huawei's Ascend C reference; [P] CANN's platform files; [C] CATLASS; [fitted] was chosen to meet
// the rows of `sunfleck calibrate`; for [assumed] no figure is published. The cycles of each vector
// call are in compute/vector_table.cpp.
#pragma once

#include <array>
#include <cstdint>

#include "ascend/chip/hardware.hpp"
#include "base/fitted.hpp"

namespace sunfleck::ascend {

struct Chip {
    const char* name;
    uint32_t blocks;
    double megahertz;
    int64_t l2_bytes;
    int64_t hbm_bytes;
};

/// From CANN's platform files. The default is the first that has enough cores.
inline constexpr std::array kChips{
    Chip{"910B3", 20, 1800, 192LL << 20, 64LL << 30},
    Chip{"910B2", 24, 1800, 192LL << 20, 64LL << 30},
    Chip{"910B1", 24, 1850, 192LL << 20, 64LL << 30},
    Chip{"910B4", 20, 1500, 96LL << 20, 32LL << 30},
};

/// A pipe is taken for `cycles`; the result is there `latency` later, while the next one runs.
struct Cost {
    uint32_t cycles = 0;
    uint32_t latency = 0;
};

namespace cost {

// The launch, the scalar unit and its queues

/// [C] Microseconds of a launch, besides starting its cores
inline constexpr double kLaunchMicroseconds = 1;
/// [fitted] Microseconds to start each cube or vector core. None works until all have started
SUNFLECK_FITTED(double, kCoreStartMicroseconds, 0.154);

/// [assumed] Cycles of the scalar unit for each instruction that it issues
inline constexpr uint32_t kIssue = 6;
/// [assumed] Cycles of `GetValue` and `SetValue`
inline constexpr uint32_t kScalarAccess = 20;
/// [D] Ticks a microsecond of `GetSystemCycle`
inline constexpr double kSystemTicksPerMicrosecond = 50;
/// [assumed] Latency of a flag
inline constexpr uint32_t kFlagLatency = 10;
/// [assumed] Latency of a cross-core flag, or of a word or post that another core waits for
inline constexpr uint32_t kCrossCoreLatency = 400;
/// [D] Depth of the queues of M and MTE1
inline constexpr uint32_t kCubeQueueDepth = 32;
/// [assumed] Depth of the other queues, which is taken never to matter
inline constexpr uint32_t kOtherQueueDepth = 1024;
/// [fitted] Cycles between two instructions of M, MTE1 or V
SUNFLECK_FITTED(uint32_t, kInstructionGap, 4);

// The cube

/// [D] Bytes of K that Mmad multiplies in a cycle, for 16 × 16 sums; twice that if sparse
inline constexpr int64_t kMmadDepthBytes = 32;
/// [D] The same for float
inline constexpr int64_t kFloatMmadDepthBytes = 16;
/// [D] Latency of Mmad
inline constexpr uint32_t kMmadLatency = 60;
/// [D] Fractals from which hardware orders an Mmad before the next into the same place
inline constexpr int64_t kSelfOrderingFractals = 10;

// Within a core

/// [D] Bytes a cycle from L1 to L0A
inline constexpr int64_t kL0ABytesPerCycle = 256;
/// [D] Bytes a cycle from L1 to L0B
inline constexpr int64_t kL0BBytesPerCycle = 128;
/// [D] Latency of a 2D load into L0; also used for `InitConstValue`
inline constexpr uint32_t kLoadLatency = 28;
/// [D] Cycles to set up a 3D load, in which MTE1 does nothing else
inline constexpr uint32_t kLoad3dSetup = 50;
/// [D] Bytes a cycle from L1 to the bias table; also used for the Fixpipe buffer
inline constexpr int64_t kTableBytesPerCycle = 32;
/// [D] Latency of that copy
inline constexpr uint32_t kTableLatency = 20;
/// [D] Elements a cycle of Fixpipe
inline constexpr int64_t kFixElementsPerCycle = 64;
/// [D] Latency of Fixpipe
inline constexpr uint32_t kFixLatency = 20;
/// [D] Bytes a cycle of a copy within UB; also used for `InitConstValue`
inline constexpr int64_t kVectorBytesPerCycle = 256;
/// [assumed] Latency of the vector unit
inline constexpr uint32_t kVectorLatency = 20;
/// [D] Groups of UB's banks, which take 32-byte blocks in turn
inline constexpr uint32_t kUbBankGroups = 16;
/// [D] Bytes of UB that lie in one bank of each group
inline constexpr uint32_t kUbBankSpanBytes = 65536;

// Global memory

/// [D] Bytes of an L2 line, and of the largest request
inline constexpr int64_t kLineBytes = 512;
/// [D] Bytes of the smallest request
inline constexpr int64_t kSectorBytes = 128;
/// [assumed] Cycles between two copies to or from GM; D has full speed from 16 KiB a copy
inline constexpr uint32_t kCopyGap = 16;
/// [P] Cycles for each request to read, of any size: 110 bytes a cycle in whole lines
inline constexpr double kReadRequestCycles = 512.0 / 110;
/// [P] The same to write: 86 bytes a cycle
inline constexpr double kWriteRequestCycles = 512.0 / 86;
/// [assumed] Requests that a pipe has in flight
inline constexpr double kRequestsInFlight = 64;
/// [assumed] Latency of L2: the time in which a pipe sends that many
inline constexpr double kL2Latency = 300;
/// [fitted] Latency of HBM, for a line that follows the one before
SUNFLECK_FITTED(double, kHbmLatency, 418);
/// [fitted] Share of that by which a line out of sequence is slower, as HBM must open a page: the
/// first of a strided row, or one that L2 writes back
SUNFLECK_FITTED(double, kHbmPageShare, 0.775);
/// [D] Factor on a line that another core is using; the source says 10 to 20%
inline constexpr double kSharedLineSlowdown = 1.15;
/// [D] Bytes a microsecond of L2, for all cores
inline constexpr double kL2BytesPerMicrosecond = 5e6;
/// [fitted] Bytes a microsecond that HBM sustains, for all cores; D has a peak of 1.8 TB/s
SUNFLECK_FITTED(double, kHbmBytesPerMicrosecond, 1.524e6);

constexpr uint32_t queue_depth(pipe_t pipe) {
    return is_any(pipe, PIPE_M, PIPE_MTE1) ? kCubeQueueDepth : kOtherQueueDepth;
}

/// The elements of K that the cube multiplies in a cycle.
constexpr int64_t mmad_depth(Type type, bool sparse) {
    const int64_t bytes = type == Type::kF32 ? kFloatMmadDepthBytes : kMmadDepthBytes;
    return bytes * 8 / facts(type).bits * (sparse ? 2 : 1);
}

}  // namespace cost
}  // namespace sunfleck::ascend
