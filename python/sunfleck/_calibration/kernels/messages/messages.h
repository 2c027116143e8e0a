// Messages that wander from rank to rank: at random, or round a ring.
// Arguments: a0 messages, a1 forwards of each, a2 where each rank leaves its Tally in L1, and a3
// where it leaves its PartTimes, or 0. If a4 is not 0, the messages set out in so many parties,
// whose members take the same way.
#pragma once

#include <stdint.h>

constexpr uint32_t kHandlerWalk = 1;
constexpr uint32_t kHandlerRing = 2;

// The words of a message. Word 0 is the runtime's.
constexpr uint32_t kMessageWords = 16;
constexpr uint32_t kHopsLeft = 1;
constexpr uint32_t kState = 2;

struct Tally {
    uint32_t visits;
    uint32_t ended;
    uint32_t states;  ///< The sum of the last states of the messages that ended here.
    uint32_t unsent;  ///< For want of quota.
};

/// The transport's. Compute's time for its messages follows them.
constexpr uint32_t kHopParts = 6;

struct PartTime {
    uint32_t cycles;
    uint32_t count;

    void add(uint32_t time, uint32_t times) {
        cycles += time;
        count += times;
    }
};

constexpr uint32_t first_state(uint32_t message) { return (message + 1) * 0x9E3779B1U; }

constexpr uint32_t next_state(uint32_t state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}
