// The steps of a CPU that has run ahead of the card's time: see blackhole/run_ahead.hpp.
//
// One worker may write on a tape while another replays it. They share no count: the replay hears of
// new steps, and the writer of new room, only while neither runs.
#pragma once

#include "blackhole/chip/steps.hpp"

namespace sunfleck::blackhole {

struct Tape {
    static constexpr uint32_t kEntries = 1024;
    /// No step on a tape is later than this after the card's time, even in the worst crowd. Limits
    /// and deadlines that are farther away than that can therefore not have passed.
    static constexpr Cycles kMostLead = 1 << 25;
    /// Of plain code, each time that the CPU gets its turn. One that needs more waits for the time.
    static constexpr Cycles kMostCyclesInATurn = kMostLead / (2 * kEntries);
    static constexpr uint32_t kLargestField = UINT16_MAX;

    /// A Step, packed.
    struct Entry {
        uint64_t cycles_before : 15;
        uint64_t kind : 4;
        /// The hand-over that it waits for, as Stamp::given counts them. A kTake has all of
        /// that count in `amount`.
        uint64_t given : 5;
        uint64_t extra : 8;
        uint64_t stamp : 16;
        uint64_t amount : 16;
    };
    static constexpr Cycles kMostCyclesBefore = (1 << 15) - 1;

    Entry& operator[](uint32_t position) const { return entries[position % kEntries]; }

    /// From a CPU's going ahead until it is in step again.
    bool is_open = false;
    /// It waits until all of its steps have been replayed.
    bool is_settling = false;
    /// Positions count on from one opening to the next, and wrap.
    uint32_t written = 0;
    uint32_t pause_at = 0;
    /// The CPU's clock at its last step. That clock leaves out all waits while the tape is open.
    Cycles marked_at = 0;
    Cycles opened_at = 0;
    /// The replay's memory.
    Entry* entries = nullptr;
};

}  // namespace sunfleck::blackhole
