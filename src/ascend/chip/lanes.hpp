// Which bytes a vector instruction touches.
//
// It runs in repeats. In each, lane i works on element i of every operand, if the mask has bit i.
// An operand's elements of one repeat lie in 32-byte blocks, which need not be adjacent. A repeat
// has as many lanes as 256 bytes hold of the widest operand, so a narrower one takes fewer blocks.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ascend/chip/hardware.hpp"
#include "check/footprint.hpp"

namespace sunfleck::ascend {

inline constexpr int64_t kRepeatBytes = 256;
inline constexpr int64_t kMaskBits = 128;
using LaneMask = __uint128_t;

constexpr LaneMask first_lanes(int64_t count) {
    return count >= kMaskBits ? ~LaneMask{0} : (LaneMask{1} << count) - 1;
}

/// kMaskBits for an empty mask.
constexpr int64_t lowest_lane(LaneMask mask) {
    const auto low = static_cast<uint64_t>(mask);
    return low != 0 ? std::countr_zero(low)
                    : 64 + std::countr_zero(static_cast<uint64_t>(mask >> 64));
}

/// The mask must not be empty.
constexpr int64_t highest_lane(LaneMask mask) {
    const auto high = static_cast<uint64_t>(mask >> 64);
    return high != 0 ? 127 - std::countl_zero(high)
                     : 63 - std::countl_zero(static_cast<uint64_t>(mask));
}

constexpr int64_t count_lanes(LaneMask mask) {
    return std::popcount(static_cast<uint64_t>(mask)) +
           std::popcount(static_cast<uint64_t>(mask >> 64));
}

/// Where one operand's elements lie, in bytes.
struct Strides {
    int32_t offset = 0;
    int32_t element_bytes = 0;
    int32_t block_pitch = 0;
    int32_t repeat_pitch = 0;
    Extent tensor{};

    explicit operator bool() const { return element_bytes != 0; }
    int64_t address(int64_t repeat, int64_t lane) const {
        const int64_t byte = lane * element_bytes;
        return offset + repeat * repeat_pitch + byte / kUnitBytes * block_pitch + byte % kUnitBytes;
    }
};

/// The lanes that work. No mask is empty, or has a bit beyond the lanes of a repeat.
struct Lanes {
    LaneMask mask = 0;
    LaneMask last_mask = 0;  ///< A count need not fill the last repeat.
    int64_t repeats = 0;

    LaneMask of(int64_t repeat) const { return repeat == repeats - 1 ? last_mask : mask; }

    /// Calls `visit(first lane, count)` for each run of adjacent lanes.
    template <class Visit>
    static void for_each_run(LaneMask lanes, Visit visit) {
        while (lanes != 0) {
            const int64_t first = lowest_lane(lanes);
            const int64_t count = lowest_lane(~(lanes >> first));
            visit(first, count);
            lanes &= ~first_lanes(first + count);
        }
    }

    /// Calls `visit(footprint)` for parts that together are exactly the operand's bytes. A mask of
    /// adjacent lanes gives at most three, whatever the number of repeats.
    template <class Visit>
    void for_each_footprint(const Strides& operand, Visit visit) const {
        const int64_t per_block = kUnitBytes / operand.element_bytes;
        const auto cover = [&](LaneMask lanes, int64_t repeat, int64_t times) {
            for_each_run(lanes, [&](int64_t lane, int64_t left) {
                while (left > 0) {
                    const int64_t width = std::min(left, per_block - lane % per_block);
                    const int64_t blocks = width == per_block ? left / per_block : 1;
                    visit(check::Footprint::of(operand.address(repeat, lane),
                                               width * operand.element_bytes, blocks,
                                               operand.block_pitch, times, operand.repeat_pitch));
                    lane += width * blocks;
                    left -= width * blocks;
                }
            });
        };
        const int64_t alike = last_mask == mask ? repeats : repeats - 1;
        if (alike > 0) {
            cover(mask, 0, alike);
        }
        if (alike < repeats) {
            cover(last_mask, alike, 1);
        }
    }
};

/// Calls `visit(address, byte of the repeat, bytes)` for the lanes' elements, in order, and cut
/// where blocks are not adjacent.
template <class Visit>
void for_each_piece(const Strides& operand, int64_t repeat, LaneMask lanes, Visit visit) {
    const int64_t start = operand.address(repeat, 0);
    const int64_t most = operand.block_pitch == kUnitBytes ? kRepeatBytes : kUnitBytes;
    Lanes::for_each_run(lanes, [&](int64_t first, int64_t count) {
        const int64_t end = (first + count) * operand.element_bytes;
        for (int64_t byte = first * operand.element_bytes; byte < end;) {
            const int64_t bytes = std::min(end - byte, most - (byte & (most - 1)));
            visit(start + byte / kUnitBytes * operand.block_pitch + byte % kUnitBytes, byte, bytes);
            byte += bytes;
        }
    });
}

}  // namespace sunfleck::ascend
