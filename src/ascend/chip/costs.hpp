// Every constant of the time model. Times are cycles of the core's clock.
//
// Sources: [D] Huawei's Ascend C reference; [P] CANN's platform files; [fit] fitted to the
// published measurements in `sunfleck calibrate`; [assumed] no figure is published.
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

/// [P]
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

inline constexpr double kLaunchMicroseconds = 3;  // [fit]

inline constexpr uint32_t kIssue = 6;               // [assumed] scalar work for each instruction
inline constexpr uint32_t kScalarAccess = 20;       // [assumed] GetValue, SetValue
inline constexpr uint32_t kFlagLatency = 10;        // [assumed]
inline constexpr uint32_t kCrossCoreLatency = 400;  // [assumed]

/// [D] for MTE1 and M. The others' depths are not published, and are taken never to matter.
constexpr uint32_t queue_depth(pipe_t pipe) { return is_any(pipe, PIPE_M, PIPE_MTE1) ? 32 : 1024; }

inline constexpr uint32_t kMmadGap = 9;       // [fit] with the latency, to chains of 8 Mmads [D]
inline constexpr uint32_t kMmadLatency = 48;  // [fit]
/// [D] Hardware orders an Mmad of this many fractals before the next one into the same place.
inline constexpr int64_t kSelfOrderingFractals = 10;

/// [D] The depth that the cube multiplies in a cycle.
constexpr int64_t mmad_depth(Type type, bool sparse) {
    return type == Type::kF32 ? 4 : c0_of(type) * (sparse ? 2 : 1);
}

inline constexpr int64_t kL0ABytesPerCycle = 256;     // [D]
inline constexpr int64_t kL0BBytesPerCycle = 128;     // [D]
inline constexpr uint32_t kLoadGap = 7;               // [fit]
inline constexpr uint32_t kLoadLatency = 28;          // [D]
inline constexpr uint32_t kLoad3dLatency = 50;        // [D]
inline constexpr int64_t kTableBytesPerCycle = 32;    // [D] for the bias table
inline constexpr uint32_t kTableLatency = 20;         // [D]
inline constexpr int64_t kFixElementsPerCycle = 64;   // [D]
inline constexpr uint32_t kFixLatency = 20;           // [D]
inline constexpr int64_t kVectorBytesPerCycle = 256;  // [assumed] one repeat a cycle; fills too
inline constexpr uint32_t kVectorLatency = 20;        // [assumed]

// Global memory. A copy is cut at L2 lines into requests, and every rate below counts a request's
// weight: its size rounded up to 128, 256 or 512 bytes [D], plus an overhead.
inline constexpr int64_t kLineBytes = 512;           // [D]
inline constexpr int64_t kSectorBytes = 128;         // [D] the smallest request
inline constexpr double kRequestOverheadBytes = 55;  // [fit] 64 x 64 against 64 x 256 tiles
inline constexpr double kUnalignedWeight = 1.55;     // [fit] a row that starts inside a 32 B unit
inline constexpr double kSharedLineSlowdown = 1.15;  // [D] 10 to 20%, for simultaneous readers
inline constexpr uint32_t kCopyGap = 16;             // [assumed] full speed from 16 KiB a copy [D]
inline constexpr uint32_t kGlobalLatency = 500;      // [assumed]

/// The weight of a whole line, per byte.
inline constexpr double kLineWeight = (kLineBytes + kRequestOverheadBytes) / kLineBytes;
inline constexpr double kCoreL2ReadBytesPerCycle = 110 * kLineWeight;   // [P]
inline constexpr double kCoreL2WriteBytesPerCycle = 86 * kLineWeight;   // [P]
inline constexpr double kCoreHbmReadBytesPerCycle = 52 * kLineWeight;   // [fit] a core alone
inline constexpr double kCoreHbmWriteBytesPerCycle = 23 * kLineWeight;  // [fit] [P] has 32
inline constexpr double kHbmBytesPerMicrosecond = 1.6e6;                // [D] reads and writes
inline constexpr double kL2BytesPerMicrosecond = 5e6 * kLineWeight;     // [D]

}  // namespace cost
}  // namespace sunfleck::ascend
