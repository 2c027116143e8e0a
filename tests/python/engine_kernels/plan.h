// A stream of tiles through every core, with events on the way that depend on the time.
#pragma once

#include "api/debug/dprint.h"

enum Event : uint32_t {
    kNone,
    kClock,        // Prints the time.
    kSignal,       // The reader signals the next core, and polls for the one before.
    kCountedPoll,  // The same, and prints how often it looked.
    kSkipBarrier,  // The reader pushes a block before its barrier.
    kShortWait,    // The writer waits with a limit that may pass.
    kTestPages,    // The writer polls its buffer.
    kSharedPage,   // Every core writes page 0, and reads it.
    kHang,
    kLongLoop,
    kStop,  // The reader looks at a flag for each block, and a late one is set.
    kCrash,
    kWriteBeforeBarrier,  // The reader copies a block to page 0 before it has landed.
};

constexpr uint32_t kIn = 0;
constexpr uint32_t kOut = 16;

struct Plan {
    const uint32_t source = get_arg_val<uint32_t>(0);
    const uint32_t target = get_arg_val<uint32_t>(1);
    const uint32_t first = get_arg_val<uint32_t>(2);
    const uint32_t blocks = get_arg_val<uint32_t>(3);
    const uint32_t tiles = get_arg_val<uint32_t>(4);  // In a block.
    const uint32_t event = get_arg_val<uint32_t>(5);
    const uint32_t period = get_arg_val<uint32_t>(6);  // In blocks.
    const uint32_t next_x = get_arg_val<uint32_t>(7);
    const uint32_t next_y = get_arg_val<uint32_t>(8);
    const bool only_flushes = get_arg_val<uint32_t>(9) != 0;

    FORCE_INLINE bool has(Event kind, uint32_t block) const {
        return event == kind && block % period == period - 1;
    }
};
