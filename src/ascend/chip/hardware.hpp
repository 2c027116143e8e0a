// The fixed facts of an Atlas A2 core: its pipes, flags, memories and element types.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>

#include "ascendc/core.h"
#include "check/vector_clock.hpp"

namespace sunfleck::ascend {

using detail::Site;
using detail::Space;
using detail::Type;

/// An instruction, as a finding names it.
struct Label {
    const char* name = "";
    Site site;

    bool is_at_line_of(const Label& other) const {
        return site.line == other.site.line &&
               (site.file == other.site.file || std::strcmp(site.file, other.site.file) == 0);
    }
};

inline constexpr uint32_t kMaxBlocks = 24;
/// A block is a cube core and its two vector cores, numbered in that order.
inline constexpr uint32_t kCoresPerBlock = 3;

constexpr bool is_cube(uint32_t core) { return core % kCoresPerBlock == 0; }

inline constexpr size_t kPipes = PIPE_ALL;
inline constexpr std::array<const char*, kPipes> kPipeNames{"S",    "V",    "M",  "MTE1",
                                                            "MTE2", "MTE3", "FIX"};

constexpr bool has_pipe(bool cube, pipe_t pipe) {
    const bool cube_only = pipe == PIPE_M || pipe == PIPE_MTE1 || pipe == PIPE_FIX;
    return cube ? pipe != PIPE_V : !cube_only;
}

/// What a pipe knows: a step of each pipe of its core, then how many cross-core waits have ended.
using PipeClock = check::VectorClock<kPipes + 1>;
inline constexpr size_t kEpoch = kPipes;
/// A step of each pipe of each core.
using CardClock = check::VectorClock<size_t{kMaxBlocks} * kCoresPerBlock * kPipes>;

struct Event {
    const char* name;
    pipe_t source;
    pipe_t target;
};
#define SUNFLECK_EVENT_ROW(source, target) Event{#source "_" #target, PIPE_##source, PIPE_##target},
inline constexpr std::array kEvents{SUNFLECK_ASCEND_EVENTS(SUNFLECK_EVENT_ROW)};
#undef SUNFLECK_EVENT_ROW

/// A kernel has 8 ids of each event. One more is for the orderings that it does not write itself.
inline constexpr uint32_t kIdsPerEvent = 8;
inline constexpr uint32_t kInsertedId = kIdsPerEvent;
inline constexpr uint32_t kFlagsPerEvent = kIdsPerEvent + 1;
inline constexpr size_t kFlags = kEvents.size() * kFlagsPerEvent;
constexpr uint16_t flag_of(AscendC::HardEvent event, uint32_t id) {
    return static_cast<uint32_t>(event) * kFlagsPerEvent + id;
}
constexpr const Event& event_of(uint32_t flag) { return kEvents[flag / kFlagsPerEvent]; }
/// "MTE2_MTE1 id 3"
std::string describe_flag(uint32_t flag);

inline constexpr uint32_t kCrossCoreIds = 16;
inline constexpr size_t kCrossCoreCounterLimit = 15;

/// A line of the scalar unit's data cache.
inline constexpr int64_t kCacheLineBytes = 64;

inline constexpr int64_t kUnitBytes = 32;  ///< one row of a fractal
inline constexpr int64_t kFractalRows = 16;
inline constexpr int64_t kFractalBytes = kUnitBytes * kFractalRows;
inline constexpr int64_t kSumRowBytes = 64;  ///< in L0C, whose fractals hold 16 x 16 words
inline constexpr int64_t kSumFractalBytes = kSumRowBytes * kFractalRows;
/// A sparse matrix has two bits of index for each byte of L0B.
inline constexpr int64_t kBytesPerIndexByte = 4;

struct SpaceFacts {
    const char* name;
    int64_t bytes;
    int64_t alignment;
};
inline constexpr size_t kSpaces = static_cast<size_t>(Space::kNone);
inline constexpr std::array<SpaceFacts, kSpaces + 1> kSpaceFacts{{
    {"GM", 0, 1},
    {"L1", 512 << 10, 32},
    {"L0A", 64 << 10, 512},
    {"L0B", 64 << 10, 512},
    {"L0C", 128 << 10, 64},
    {"the bias table", 1 << 10, 64},
    {"the Fixpipe buffer", 2 << 10, 128},
    {"UB", 192 << 10, 32},
    {"the sparse index of L0B", 16 << 10, 128},
    {"no memory", 0, 1},
}};
constexpr const SpaceFacts& facts(Space space) { return kSpaceFacts[static_cast<size_t>(space)]; }
/// "L1 bytes 0x0 to 0xffff"
std::string describe(Space space, const check::Footprint& at);
/// Where a LocalTensor lies in its memory.
struct Extent {
    int32_t begin = 0;
    int32_t end = 0;  ///< 0 if unknown

    bool is_left_by(int64_t first, int64_t past_last) const {
        return end != 0 && (first < begin || past_last > end);
    }
};
/// Libraries reserve this much of the Fixpipe buffer, though only its real size can be used.
inline constexpr int64_t kReservableFixBytes = 7 << 10;

struct TypeFacts {
    const char* name;
    int64_t bits;
};
inline constexpr std::array<TypeFacts, 12> kTypeFacts{{
    {"int4", 4},
    {"int8", 8},
    {"uint8", 8},
    {"int16", 16},
    {"uint16", 16},
    {"half", 16},
    {"bfloat16", 16},
    {"int32", 32},
    {"uint32", 32},
    {"float", 32},
    {"a 64-bit type", 64},
    {"int64", 64},
}};
constexpr const TypeFacts& facts(Type type) { return kTypeFacts[static_cast<size_t>(type)]; }

constexpr int64_t divide_up(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return divide_up(value, step) * step; }
constexpr int64_t size_of(Type type, int64_t elements = 1) {
    return divide_up(elements * facts(type).bits, 8);
}
/// Elements in one row of a fractal.
constexpr int64_t c0_of(Type type) { return kUnitBytes * 8 / facts(type).bits; }

/// The fractals that are transposed together.
constexpr int64_t fractals_per_square(Type type) {
    return facts(type).bits == 16 ? 1 : facts(type).bits == 4 ? 4 : 2;
}

template <class T, class... Choices>
constexpr bool is_any(const T& value, Choices... choices) {
    return ((value == choices) || ...);
}

}  // namespace sunfleck::ascend
