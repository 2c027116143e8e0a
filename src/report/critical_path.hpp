// The critical path of a run: the chain of work and hand-overs that ends when the run does.
//
// Walking back from the end would need every wait to be kept. So each track carries forward the
// path that leads to its present moment, and when another track ends its wait, it takes over that
// one's path. Paths share their past. A long past is folded into sums, so memory does not grow with
// the run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace sunfleck::profile {

/// The time that a path spends on one track, for one cause.
struct PathShare {
    /// The cause of a track's time that no span covers.
    static constexpr uint32_t kRest = UINT32_MAX;

    uint32_t track = 0;
    uint32_t cause = 0;
    uint64_t cycles = 0;
};

/// From time 0 to `end()`. It never changes, so any thread may use a copy.
class Path {
public:
    uint64_t end() const { return end_; }
    /// By track and cause. They add up to `end()`.
    std::vector<PathShare> shares() const;

private:
    friend class PathTracker;
    struct Stretch;

    std::shared_ptr<const Stretch> last_;
    /// How many of the last stretch's marks belong to it. Its track may since have added more.
    uint32_t marks_ = 0;
    uint64_t end_ = 0;
};

/// The paths that lead to one track's recent moments.
class PathTracker {
public:
    /// It remembers at least so many of its latest calls of `follow`, or four times as many of
    /// `spend`. A long memory is slow, since it does not stay in the host's caches.
    PathTracker(uint32_t track, uint32_t memory);

    uint64_t reached() const { return reached_; }
    /// The time from `reached()` to `until`, if any, goes to `cause`.
    void spend(uint32_t cause, uint64_t until);
    /// It could go on at `until` because of what ended `other`; the time between goes to `cause`.
    /// With no such path, it is the same as `spend`.
    void follow(std::optional<Path>&& other, uint32_t cause, uint64_t until);

    /// Nothing if that is too long ago.
    std::optional<Path> up_to(uint64_t time) const;
    /// The same, but only as far as the end of the last thing that it had finished by then.
    std::optional<Path> finished_by(uint64_t time) const;

private:
    void begin_stretch(Path&& before, uint32_t least_room);

    const uint32_t track_;
    uint32_t newest_ = 0;
    uint64_t reached_ = 0;
    /// A ring.
    std::vector<std::shared_ptr<Path::Stretch>> recent_;
};

}  // namespace sunfleck::profile
