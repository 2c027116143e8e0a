// Every constant of the time model. Times are cycles of the core's clock.
//
// The comment above a constant is its row in docs/ascend.md, and begins with its source: [D] is
// Huawei's Ascend C reference; [P] CANN's platform files; [fitted] was chosen to meet published
// measurements; for [assumed] no figure is published. The cycles of each vector call are in
// compute/vector_table.cpp.
#pragma once

#include <array>
#include <cstdint>

#include "ascend/chip/hardware.hpp"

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

/// [fitted] Microseconds to launch a kernel
inline constexpr double kLaunchMicroseconds = 3;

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

// The cube

/// [D] Bytes of K that Mmad multiplies in a cycle, for 16 × 16 sums; twice that if sparse
inline constexpr int64_t kMmadDepthBytes = 32;
/// [D] The same for float
inline constexpr int64_t kFloatMmadDepthBytes = 16;
/// [fitted] Cycles between two Mmads
inline constexpr uint32_t kMmadGap = 9;
/// [fitted] Latency of Mmad; with the gap, to chains of 8 Mmads
inline constexpr uint32_t kMmadLatency = 48;
/// [D] Fractals from which hardware orders an Mmad before the next into the same place
inline constexpr int64_t kSelfOrderingFractals = 10;

// Within a core

/// [D] Bytes a cycle from L1 to L0A
inline constexpr int64_t kL0ABytesPerCycle = 256;
/// [D] Bytes a cycle from L1 to L0B
inline constexpr int64_t kL0BBytesPerCycle = 128;
/// [fitted] Cycles between two loads into L0
inline constexpr uint32_t kLoadGap = 7;
/// [D] Latency of a load into L0; also used for `InitConstValue`
inline constexpr uint32_t kLoadLatency = 28;
/// [D] Latency of a 3D load
inline constexpr uint32_t kLoad3dLatency = 50;
/// [D] Bytes a cycle from L1 to the bias table; also used for the Fixpipe buffer
inline constexpr int64_t kTableBytesPerCycle = 32;
/// [D] Latency of that copy
inline constexpr uint32_t kTableLatency = 20;
/// [D] Elements a cycle of Fixpipe
inline constexpr int64_t kFixElementsPerCycle = 64;
/// [D] Latency of Fixpipe
inline constexpr uint32_t kFixLatency = 20;
/// [assumed] Bytes a cycle of `InitConstValue`, and of a copy within UB
inline constexpr int64_t kVectorBytesPerCycle = 256;
/// [assumed] Latency of the vector unit
inline constexpr uint32_t kVectorLatency = 20;

// Global memory. Rates count a request's weight: its size, rounded up, plus an overhead

/// [D] Bytes of an L2 line
inline constexpr int64_t kLineBytes = 512;
/// [D] Bytes of the smallest request to GM
inline constexpr int64_t kSectorBytes = 128;
/// [fitted] Overhead of a request in bytes; to tiles of 64 × 64 against 64 × 256
inline constexpr double kRequestOverheadBytes = 55;
/// [fitted] Factor on the weight of a row that starts off a 32-byte boundary
inline constexpr double kUnalignedWeight = 1.55;
/// [D] Factor on a line that another core is reading; the source says 10 to 20%
inline constexpr double kSharedLineSlowdown = 1.15;
/// [assumed] Cycles between two copies to or from GM; D has full speed from 16 KiB a copy
inline constexpr uint32_t kCopyGap = 16;
/// [assumed] Latency of GM
inline constexpr uint32_t kGlobalLatency = 500;

/// [fitted] The weight of a whole line, per byte
inline constexpr double kLineWeight = (kLineBytes + kRequestOverheadBytes) / kLineBytes;

/// [P] Bytes a cycle that a core reads from L2, in whole lines
inline constexpr double kCoreL2ReadBytesPerCycle = 110 * kLineWeight;
/// [P] Bytes a cycle that it writes to L2
inline constexpr double kCoreL2WriteBytesPerCycle = 86 * kLineWeight;
/// [fitted] Bytes a cycle that a core alone reads from HBM; P has 32
inline constexpr double kCoreHbmReadBytesPerCycle = 52 * kLineWeight;
/// [fitted] Bytes a cycle that it writes to HBM; P has 32
inline constexpr double kCoreHbmWriteBytesPerCycle = 23 * kLineWeight;
/// [D] Bytes a microsecond of L2, for all cores, in whole lines
inline constexpr double kL2BytesPerMicrosecond = 5e6 * kLineWeight;
/// [D] Weight a microsecond of HBM, for all reads and writes: 1.44 TB/s of whole lines
inline constexpr double kHbmBytesPerMicrosecond = 1.6e6;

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
