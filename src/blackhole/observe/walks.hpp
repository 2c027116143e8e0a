// Follows each load, store or transfer of a CPU from turn to turn of its loop, to see one step out
// of a buffer or a sharded tensor into its neighbour.
//
// One loop may also serve two neighbours on purpose. So a step over the border is a mistake if the
// kernel has just asked where the first one is; if it has never asked for the second; or if the
// walk ends after fewer steps in the second than it took in the first, and short of its other end.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "blackhole/chip/topology.hpp"
#include "sunfleck_device/l1_map.h"

namespace sunfleck::blackhole {

class Walks {
public:
    static constexpr uint8_t kTensor = device::kBuffers;

    /// A buffer, or a core's part of a sharded tensor.
    struct Place {
        uint32_t first = 0;
        uint32_t end = 0;
        uint32_t page_bytes = 0;
        uint8_t buffer = kTensor;
        /// The CPU has reserved or waited for pages there, so it means to use them.
        bool is_held = false;

        bool holds(uint32_t address) const { return address >= first && address < end; }
    };

    struct Step {
        uintptr_t site = 0;
        uint32_t address = 0;
        uint32_t bytes = 0;
        TileId tile = 0;
        /// Tells apart the walks of one site, such as the two ends of a transfer.
        uint8_t kind = 0;
    };

    struct Overrun {
        Step step;
        Place left;
    };

    void note_located(uint32_t buffer) { located_at_[buffer] = ++clock_; }

    /// True if the step stays in its walk's place, and nothing is in doubt. Otherwise call `turn`.
    bool goes_on(const Step& step) {
        Walk& walk = walk_of(step);
        if (!walk.is_of(step) || !walk.place.holds(step.address) || walk.is_in_doubt) {
            return false;
        }
        advance(walk, step);
        return true;
    }
    /// `place` is where the step lies; it may be empty.
    std::optional<Overrun> turn(const Step& step, const Place& place);
    /// At the kernel's end: those that are left, one at each call.
    std::optional<Overrun> end_one();

private:
    /// What every step needs lies in one line of the host's cache.
    struct alignas(64) Walk {
        Step last;
        Place place;
        int32_t stride = 0;
        /// In `place`, at that stride.
        uint32_t steps = 0;
        uint32_t clock = 0;
        /// If in doubt: its step over a border, and how many it had taken before.
        uint32_t steps_before = 0;
        bool is_in_doubt = false;
        Overrun crossing{};

        bool is_of(const Step& step) const {
            return last.site == step.site && last.kind == step.kind && last.tile == step.tile;
        }
        std::optional<Overrun> end();
    };

    Walk& walk_of(const Step& step) {
        return walks_[(step.site / 4 + 7 * step.kind) % walks_.size()];
    }
    void advance(Walk& walk, const Step& step) const {
        const auto stride = static_cast<int32_t>(step.address - walk.last.address);
        walk.steps = stride == walk.stride ? walk.steps + 1 : 2;
        walk.stride = stride;
        walk.last.address = step.address;
        walk.clock = clock_;
    }

    std::array<Walk, 31> walks_;
    /// Counts the calls that say where a buffer is; and for each buffer, the latest.
    uint32_t clock_ = 0;
    std::array<uint32_t, device::kBuffers + 1> located_at_{};
};

}  // namespace sunfleck::blackhole
