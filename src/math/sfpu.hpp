// The instructions of the card's vector unit, the SFPU: what they do to its 32 lanes.
#pragma once

#include <array>

#include "math/tile.hpp"
#include "sunfleck_device/vector_calls.h"

namespace sunfleck::math {

using device::Opcode;
using device::Vector;

/// The fields that most instructions share.
struct SfpuInstruction {
    uint32_t word;

    constexpr uint32_t field(unsigned first, unsigned bits) const {
        return word >> first & ((1U << bits) - 1);
    }
    constexpr Opcode opcode() const { return static_cast<Opcode>(word >> 24); }
    constexpr uint32_t mode() const { return field(0, 4); }
    constexpr uint32_t d() const { return field(4, 4); }
    constexpr uint32_t c() const { return field(8, 4); }
    constexpr uint32_t b() const { return field(12, 4); }
    constexpr uint32_t a() const { return field(16, 4); }
    constexpr int32_t immediate() const { return static_cast<int32_t>(word << 8) >> 20; }

    /// Two instructions keep their mode and their target at the other end of the word.
    constexpr bool is_mirrored() const {
        return opcode() == Opcode::kLoadImmediate || opcode() == Opcode::kLookUp8;
    }
    constexpr uint32_t own_mode() const { return is_mirrored() ? a() : mode(); }
    constexpr uint32_t target() const { return is_mirrored() ? field(20, 4) : d(); }
};

/// Which lanes an instruction writes.
struct LaneFlags {
    uint32_t bits = UINT32_MAX;
    bool in_use = true;

    uint32_t enabled() const { return in_use ? bits : UINT32_MAX; }
};

struct Sfpu {
    /// Registers 4 to 7 can hold the indices of the values in 0 to 3.
    static constexpr uint32_t kFirstIndex = 4;
    static constexpr uint32_t kWritable = 8;
    static constexpr uint32_t kZero = 9;
    static constexpr uint32_t kOne = 10;

    Sfpu();
    void seed(uint32_t value);

    std::array<Vector, 16> registers{};
    LaneFlags flags;
    std::array<LaneFlags, 8> stack;
    uint32_t depth = 0;
    /// The lanes in which SFPSWAP moves indices along with values, and sorts the other way.
    uint32_t tracks_indices = 0;
    uint32_t reverses_order = 0;
    Vector random{};
};

/// Where an instruction finds registers 0 to 7, and the flags that it heeds and sets.
struct SfpuOperands {
    std::array<Vector*, Sfpu::kWritable> registers;
    LaneFlags& flags;
};

enum class SfpuOutcome { kDone, kNotModelled, kStackFull, kStackEmpty };

/// Any instruction of the unit but a load or a store. One that is refused changes nothing.
SfpuOutcome execute(Sfpu& unit, SfpuInstruction instruction, const SfpuOperands& operands);

/// See device::VectorCalls::compare.
uint32_t compare(device::Ordering ordering, const Vector& x, const Vector& y);

void copy_lanes(const Vector& from, uint32_t enabled, Vector& to);

// A load or a store takes every other cell of the 64 from `first` on, as float32 bits. A narrow
// cell is their upper half.

void load_lanes(DstTile tile, uint32_t first, Vector& to);
void store_lanes(const Vector& from, uint32_t enabled, bool as_float, DstTile tile, uint32_t first);

}  // namespace sunfleck::math
