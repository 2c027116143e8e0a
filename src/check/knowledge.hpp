// A vector clock for a machine of many cores, each with a few actors.
//
// Most hand-overs stay inside one core. So what is known of the own core is kept in place, and the
// rest is shared between copies: a copy, and a join within a core, take a few nanoseconds.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "check/shared.hpp"

namespace sunfleck::check {

/// For each actor, the last of its steps that is certain to be over. For one thread at a time.
class Knowledge {
public:
    static constexpr unsigned kActorsPerCore = 8;
    /// The long part of a clock is a whole number of these, so that vectors of the host cover it.
    static constexpr unsigned kActorsPerChunk = 16;

    /// Of a machine with this many cores. Clocks that are joined must agree on that.
    Knowledge(unsigned home_core, unsigned cores) : home_(home_core), cores_(cores) {}
    /// To be assigned to before use.
    Knowledge() : Knowledge(0, 1) {}

    /// Actors are numbered `core * kActorsPerCore + place`.
    int32_t of(unsigned actor) const {
        if (actor / kActorsPerCore == home_) {
            return near_[actor % kActorsPerCore];
        }
        return far_ ? far_->of(actor / kActorsPerCore, actor % kActorsPerCore) : 0;
    }
    /// The same for an actor of the own core.
    int32_t& at(unsigned place) { return near_[place]; }

    /// Learns what `other` knows.
    void join(const Knowledge& other);

private:
    /// A row for each core, with a column only for those places that have taken a step on some
    /// core.
    struct Far {
        /// Its own version first, then some that it is known to include.
        std::array<uint64_t, 6> versions{};
        std::unique_ptr<int32_t[]> steps;
        /// A bit for each place that has a column.
        uint8_t places = 0;
        uint8_t width = 0;
        std::array<uint8_t, kActorsPerCore> columns{};

        bool has(unsigned place) const { return (places >> place & 1) != 0; }
        int32_t of(unsigned core, unsigned place) const {
            return has(place) ? steps[core * width + columns[place]] : 0;
        }
        /// Unless the step is 0, its place must have a column.
        void raise(unsigned core, unsigned place, int32_t step);
        void raise_to(const Far& other, unsigned cores);
        bool includes(const Far& other) const;
    };

    void join_far(const Shared<Far>& other);
    unsigned chunks(const Far& far) const {
        return (cores_ * far.width + kActorsPerChunk - 1) / kActorsPerChunk;
    }
    void widen(unsigned places);
    /// Makes `far_` a new version that nobody shares, with columns for `places`. If it returns the
    /// old version, the caller must fill in the steps from that.
    Shared<Far> begin_change(unsigned places);
    void make_own_copy_if_shared(unsigned places);

    std::array<int32_t, kActorsPerCore> near_{};
    Shared<Far> far_;
    uint16_t home_;
    uint16_t cores_;
};

}  // namespace sunfleck::check
