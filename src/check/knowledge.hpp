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
        return far_ ? far_->steps[actor] : 0;
    }
    /// The same for an actor of the own core.
    int32_t& at(unsigned place) { return near_[place]; }

    /// Learns what `other` knows.
    void join(const Knowledge& other);

private:
    struct Far {
        /// Its own version first, then some that it is known to include.
        std::array<uint64_t, 6> versions{};
        std::unique_ptr<int32_t[]> steps;

        bool includes(const Far& other) const;
    };

    void join_far(const Shared<Far>& other);
    unsigned chunks() const {
        return (cores_ * kActorsPerCore + kActorsPerChunk - 1) / kActorsPerChunk;
    }
    /// Makes `far_` a new version that nobody shares. If its steps had to move, the caller must
    /// fill them in; the old version is then returned.
    Shared<Far> begin_change();

    std::array<int32_t, kActorsPerCore> near_{};
    Shared<Far> far_;
    uint16_t home_;
    uint16_t cores_;
};

}  // namespace sunfleck::check
