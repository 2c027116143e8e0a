// A vector clock for a machine of many cores, each with a few actors.
//
// Most hand-overs stay inside one core. So what is known of the own core is kept in place, and the
// rest is shared between copies: a copy, and a join within a core, take a few nanoseconds.
#pragma once

#include <array>
#include <cstdint>

#include "check/shared.hpp"

namespace sunfleck::check {

/// For each actor, the last of its steps that is certain to be over. For one thread at a time.
class Knowledge {
public:
    static constexpr unsigned kActorsPerCore = 7;
    static constexpr unsigned kMostCores = 121;
    /// Rounded up to whole vectors of the host.
    static constexpr unsigned kMostActors = (kMostCores * kActorsPerCore + 7) / 8 * 8;

    explicit Knowledge(unsigned home_core = 0) : home_(home_core) {}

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
        std::array<int32_t, kMostActors> steps{};

        bool includes(const Far& other) const;
    };

    void join_far(const Shared<Far>& other);
    /// `far_` as a new version that nobody shares.
    Far& changed_far();

    std::array<int32_t, kActorsPerCore> near_{};
    Shared<Far> far_;
    unsigned home_;
};

}  // namespace sunfleck::check
