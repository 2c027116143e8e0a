// Which mover carries which block of a stream. Part of km_movement.hpp.
#pragma once

#include <stdint.h>

namespace km {

constexpr uint32_t kMoverA = 0;
constexpr uint32_t kMoverB = 1;
constexpr uint32_t kPatternLengthMax = 24;

/// Bit i of `owners` is set where letter i is B.
struct Pattern {
    uint32_t length;
    uint32_t owners;

    static constexpr Pattern of(uint32_t word) { return {word & 0xFF, word >> 8}; }
    constexpr uint32_t word() const { return length | owners << 8; }
    constexpr bool valid() const {
        return length >= 1 && length <= kPatternLengthMax && owners >> length == 0;
    }
    /// Mover A for every block of an empty pattern: `move` refuses that one, and compute must not
    /// crash before it can.
    constexpr uint32_t owner(uint32_t block) const {
        return length == 0 ? kMoverA : owners >> (block % length % 32) & 1;
    }
};

/// The pattern of 1 to 24 letters A and B. Any other text gives one that is not valid.
constexpr Pattern pattern(const char* letters) {
    Pattern result{0, 0};
    for (; *letters != '\0'; ++letters, ++result.length) {
        if ((*letters != 'A' && *letters != 'B') || result.length == kPatternLengthMax) {
            return {0, 0};
        }
        result.owners |= (*letters == 'B' ? 1U : 0U) << result.length;
    }
    return result;
}

constexpr Pattern kPatternA = pattern("A");
constexpr Pattern kPatternB = pattern("B");
constexpr Pattern kPatternAB = pattern("AB");
constexpr Pattern kPatternAAAB = pattern("AAAB");
constexpr Pattern kPatternBBBBBAAA = pattern("BBBBBAAA");

/// Two buffers, one for each mover.
struct BufferPair {
    uint32_t mover_a;
    uint32_t mover_b;

    constexpr uint32_t half(uint32_t mover) const { return mover == kMoverA ? mover_a : mover_b; }
};

/// The buffer that holds this block.
constexpr uint32_t block_half(const BufferPair& pair, const Pattern& pattern, uint32_t block) {
    return pair.half(pattern.owner(block));
}

}  // namespace km
