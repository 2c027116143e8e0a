#include "report/critical_path.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace sunfleck::profile {
namespace {

/// How many stretches may follow a fold before the next.
constexpr uint32_t kStretchesToAFold = 96;
/// A track that goes on by itself folds this much sooner, or all that follow it would each do so.
constexpr uint32_t kRoomForFollowers = 16;

}  // namespace

/// A part of a path that stays on one track.
struct Path::Stretch {
    static constexpr uint32_t kMarks = 4;

    Stretch(uint32_t own_track, Path&& past) : before(std::move(past)), track(own_track) {}
    Stretch(const Stretch&) = delete;
    Stretch& operator=(const Stretch&) = delete;
    /// In a loop, since a kernel's stack has no room to free a chain by recursion.
    ~Stretch() {
        for (auto next = std::move(before.last_); next.use_count() == 1;) {
            next = std::shared_ptr(next->before.last_);
        }
    }

    /// Only its end is left once it has been folded.
    Path before;
    std::unique_ptr<const std::vector<PathShare>> folded;
    const uint32_t track;
    /// How many more stretches may follow before a fold.
    uint32_t room = kStretchesToAFold;
    /// Each mark ends the time of a cause. Only the track itself may read their number.
    uint32_t marks = 0;
    std::array<uint32_t, kMarks> causes{};
    std::array<uint64_t, kMarks> ends{};
};

std::vector<PathShare> Path::shares() const {
    std::unordered_map<uint64_t, uint64_t> sums;
    const auto add = [&](uint32_t track, uint32_t cause, uint64_t cycles) {
        if (cycles != 0) {
            sums[uint64_t{track} << 32 | cause] += cycles;
        }
    };
    for (const Path* path = this; path->last_ != nullptr; path = &path->last_->before) {
        const Stretch& stretch = *path->last_;
        uint64_t time = stretch.before.end_;
        for (uint32_t mark = 0; mark < path->marks_; ++mark) {
            const uint64_t end = std::min(stretch.ends[mark], path->end_);
            add(stretch.track, stretch.causes[mark], end - time);
            time = end;
        }
        add(stretch.track, PathShare::kRest, path->end_ - time);
        if (stretch.folded != nullptr) {
            for (const PathShare& share : *stretch.folded) {
                add(share.track, share.cause, share.cycles);
            }
        }
    }
    std::vector<PathShare> all;
    all.reserve(sums.size());
    for (const auto& [key, cycles] : sums) {
        all.push_back({static_cast<uint32_t>(key >> 32), static_cast<uint32_t>(key), cycles});
    }
    std::ranges::sort(all, {},
                      [](const PathShare& share) { return std::tuple(share.track, share.cause); });
    return all;
}

PathTracker::PathTracker(uint32_t track, uint32_t memory) : track_(track), recent_(memory + 1) {
    recent_[newest_] = std::make_shared<Path::Stretch>(track_, Path());
}

void PathTracker::begin_stretch(Path&& before, uint32_t least_room) {
    const uint32_t room = before.last_->room;
    reached_ = before.end_;
    auto stretch = std::make_shared<Path::Stretch>(track_, std::move(before));
    if (room > least_room) {
        stretch->room = room - 1;
    } else {
        stretch->folded = std::make_unique<std::vector<PathShare>>(stretch->before.shares());
        stretch->before.last_.reset();
        // Larger sums take longer to fold, and so are folded more seldom.
        stretch->room += stretch->folded->size() / 4;
    }
    newest_ = newest_ + 1 == recent_.size() ? 0 : newest_ + 1;
    recent_[newest_] = std::move(stretch);
}

void PathTracker::spend(uint32_t cause, uint64_t until) {
    if (until <= reached_) {
        return;
    }
    if (recent_[newest_]->marks == Path::Stretch::kMarks) {
        Path own;
        own.last_ = recent_[newest_];
        own.marks_ = Path::Stretch::kMarks;
        own.end_ = reached_;
        begin_stretch(std::move(own), kRoomForFollowers);
    }
    Path::Stretch& stretch = *recent_[newest_];
    stretch.causes[stretch.marks] = cause;
    stretch.ends[stretch.marks++] = reached_ = until;
}

void PathTracker::follow(std::optional<Path>&& other, uint32_t cause, uint64_t until) {
    if (other && other->end_ <= until && until > reached_) {
        begin_stretch(std::move(*other), 0);
    }
    spend(cause, until);
}

std::optional<Path> PathTracker::up_to(uint64_t time) const {
    for (size_t age = 0; age < recent_.size(); ++age) {
        const auto& stretch = recent_[newest_ - age + (age > newest_ ? recent_.size() : 0)];
        if (stretch != nullptr && stretch->before.end_ <= time) {
            Path path;
            path.last_ = stretch;
            path.marks_ = stretch->marks;
            path.end_ = time;
            return path;
        }
    }
    return std::nullopt;
}

std::optional<Path> PathTracker::finished_by(uint64_t time) const {
    std::optional<Path> path = up_to(time);
    if (path) {
        const Path::Stretch& stretch = *path->last_;
        while (path->marks_ != 0 && stretch.ends[path->marks_ - 1] > time) {
            --path->marks_;
        }
        path->end_ = path->marks_ != 0 ? stretch.ends[path->marks_ - 1] : stretch.before.end_;
    }
    return path;
}

}  // namespace sunfleck::profile
