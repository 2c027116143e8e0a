// All that a call on buffers or on the compute units does to card time, as small steps.
//
// A CPU that is in step with the card's time takes each step at once. One that has run ahead writes
// it on its tape, and the replay takes it later. Both go through `Effort::perform`, so they agree.
#pragma once

#include <algorithm>
#include <cstdint>

#include "blackhole/chip/costs.hpp"

namespace sunfleck::blackhole {

/// When something that passes between two CPUs of a core, such as a page, was last handed over.
struct Stamp {
    Cycles time = 0;
    /// Hand-overs that kernels have made, and those of them whose time is known. Both wrap.
    uint16_t given = 0;
    uint16_t timed = 0;
    /// A bit for each CPU whose replay waits for it.
    uint8_t waiters = 0;

    bool is_known() const { return given == timed; }
};

struct Step {
    enum class Kind : uint8_t {
        // These wait for a stamp.
        kTake,
        /// Gives the unit `amount` cycles of work on it, and stamps it with their end.
        kWorkOn,
        /// Waits for `amount` stamps, spends `extra` cycles, and stamps them all.
        kExchange,
        /// Stamps `amount` stamps with the end of the unit's work, and `extra` cycles more.
        kGive,
        /// Gives the unit `amount` cycles of work, and waits until that starts.
        kWork,
        kBook,   ///< The same, without the wait.
        kDrain,  ///< Waits until `amount` cycles after the unit's work.
        kPass,
        // These are only ever on a tape. `extra` has their flags.
        kRead,  ///< Of `amount` bytes, from the bank `stamp`.
        kWrite,
        kRequest,  ///< A packet whose bytes the network has to move itself.
        kBarrier,
    };

    Kind kind;
    uint32_t stamp = 0;
    uint32_t amount = 0;
    uint8_t extra = 0;

    /// Whether `amount` is cycles of the unit's.
    bool is_work() const {
        return kind == Kind::kWorkOn || (kind >= Kind::kWork && kind <= Kind::kDrain);
    }
    /// How many stamps it waits for, and how many it stamps, from `stamp` on.
    uint32_t takes() const { return kind == Kind::kExchange ? amount : kind <= Kind::kWorkOn; }
    uint32_t gives() const {
        return kind == Kind::kExchange || kind == Kind::kGive ? amount : kind == Kind::kWorkOn;
    }
};

/// A CPU's time, beside its clock. It may drive a unit, such as the packer, which works on while
/// the CPU goes ahead.
struct Effort {
    Cycles unit_done = 0;
    /// The time of the load, and all waits since in which the unit was idle too.
    Cycles not_busy = 0;

    /// Returns the part of the wait that counts.
    Cycles count_wait(Cycles start, Cycles end) {
        start = std::max(start, unit_done);
        not_busy += std::max(start, end) - start;
        return start;
    }

    /// The latest of the stamps that the step waits for.
    [[gnu::always_inline]] static Cycles ready_at(const Step& step, const Stamp* stamps) {
        Cycles ready = 0;
        for (uint32_t index = 0; index < step.takes(); ++index) {
            ready = std::max(ready, stamps[step.stamp + index].time);
        }
        return ready;
    }

    /// Moves `now`, and returns the time for the stamps that it gives.
    [[gnu::always_inline]] Cycles perform(const Step& step, Cycles ready, Cycles& now) {
        if (step.takes() != 0) {
            count_wait(now, ready);
        }
        switch (step.kind) {
            case Step::Kind::kTake:
            case Step::Kind::kExchange:
                return now = std::max(now, ready) + step.extra;
            case Step::Kind::kWorkOn:
            case Step::Kind::kWork:
                now = std::max({now, unit_done, ready});
                return unit_done = now + step.amount;
            case Step::Kind::kBook:
                return unit_done = std::max(now, unit_done) + step.amount;
            case Step::Kind::kDrain:
                return now = std::max(now, unit_done + step.amount);
            default:
                return std::max(now, unit_done) + step.extra;
        }
    }
};

}  // namespace sunfleck::blackhole
