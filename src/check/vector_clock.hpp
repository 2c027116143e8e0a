// Happens-before, whatever the timing. Each actor numbers its steps from 1; a clock holds, for each
// actor, the last step that is certain to be over.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "check/footprint.hpp"

namespace sunfleck::check {

template <size_t kActors>
class VectorClock {
public:
    uint32_t& operator[](size_t actor) { return steps_[actor]; }
    uint32_t operator[](size_t actor) const { return steps_[actor]; }

    /// Learns what `other` knows.
    void join(const VectorClock& other) {
        static_assert(kActors % 4 == 0);
        using Four = uint32_t __attribute__((vector_size(16), aligned(4), may_alias));
        auto* mine = reinterpret_cast<Four*>(steps_.data());
        const auto* theirs = reinterpret_cast<const Four*>(other.steps_.data());
        for (size_t index = 0; index < kActors / 4; ++index) {
            mine[index] = mine[index] > theirs[index] ? mine[index] : theirs[index];
        }
    }

private:
    std::array<uint32_t, kActors> steps_{};
};

/// One actor's reads, or its writes, of one memory. Its size is bounded by the number of different
/// footprints, since whoever follows an access also follows the same actor's earlier ones.
template <class Label>
class AccessLog {
public:
    struct Entry {
        uint32_t step;
        Footprint at;
        Label label;
    };

    /// Steps must not decrease.
    void add(const Entry& entry) {
        // A loop over a few buffers keeps the log so short that it stays in the host's cache.
        if (entries_.size() <= kFewEntries) {
            const auto same = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& old) {
                return old.at.offset == entry.at.offset && old.at == entry.at;
            });
            if (same != entries_.end()) {
                *std::copy(same + 1, entries_.end(), same) = entry;
                return;
            }
        }
        entries_.push_back(entry);
        if (entries_.size() >= limit_) {
            drop_repeats();
        }
    }

    /// The latest access after step `known` that overlaps `at`, or null. Only the accesses after
    /// that step are looked at, and in a synchronised program they are few.
    const Entry* find_unordered(uint32_t known, const Footprint& at) const {
        for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->step > known;
             ++entry) {
            if (entry->at.overlaps(at)) {
                return &*entry;
            }
        }
        return nullptr;
    }

private:
    static constexpr size_t kFewEntries = 8;
    static constexpr size_t kLeastLimit = 128;

    // An open-addressed table of the footprints seen, filled from the latest entry backwards.
    void drop_repeats() {
        std::vector<const Footprint*> seen(2 * entries_.size() + 1);
        auto kept = entries_.end();
        for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
            const auto key = static_cast<uint64_t>(entry->at.offset * 31 + entry->at.end());
            size_t slot = (key * 0x9E3779B97F4A7C15ULL >> 32) * seen.size() >> 32;
            while (seen[slot] != nullptr && *seen[slot] != entry->at) {
                slot = (slot + 1) % seen.size();
            }
            if (seen[slot] == nullptr) {
                *--kept = *entry;
                seen[slot] = &kept->at;
            }
        }
        entries_.erase(entries_.begin(), kept);
        limit_ = std::max(kLeastLimit, 2 * entries_.size());
    }

    std::vector<Entry> entries_;
    size_t limit_ = kLeastLimit;
};

}  // namespace sunfleck::check
