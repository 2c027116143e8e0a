#include "check/knowledge.hpp"

#include <algorithm>
#include <atomic>

#include "base/assert.hpp"
#include "math/isa.hpp"

namespace sunfleck::check {

SUNFLECK_FOR_EACH_ISA(void take_greater(int32_t* result, const int32_t* a, const int32_t* b,
                                        size_t chunks))

void Knowledge::Far::raise(unsigned core, unsigned place, int32_t step) {
    if (step != 0) {
        int32_t& known = steps[core * width + columns[place]];
        known = std::max(known, step);
    }
}

void Knowledge::Far::raise_to(const Far& other, unsigned cores) {
    for (unsigned place = 0; place < kActorsPerCore; ++place) {
        for (unsigned core = 0; other.has(place) && core < cores; ++core) {
            raise(core, place, other.of(core, place));
        }
    }
}

bool Knowledge::Far::includes(const Far& other) const {
    return std::find(versions.begin(), versions.end(), other.versions[0]) != versions.end();
}

void Knowledge::widen(unsigned places) {
    Far wide;
    wide.places = places | (far_ ? far_->places : 0);
    for (unsigned place = 0; place < kActorsPerCore; ++place) {
        wide.columns[place] = wide.has(place) ? wide.width++ : 0;
    }
    wide.steps = std::make_unique<int32_t[]>(size_t{chunks(wide)} * kActorsPerChunk);
    if (far_) {
        wide.versions = far_->versions;
        wide.raise_to(*far_, cores_);
    }
    far_ = Shared(std::move(wide));
}

Shared<Knowledge::Far> Knowledge::begin_change(unsigned places) {
    static std::atomic<uint64_t> latest_version{0};
    Shared<Far> old;
    if (!far_ || (places & ~far_->places) != 0) {
        widen(places);
    } else if (far_.has_other_owners()) {
        const Far& far = *far_;
        auto steps =
            std::make_unique_for_overwrite<int32_t[]>(size_t{chunks(far)} * kActorsPerChunk);
        old = std::exchange(
            far_, Shared(Far{far.versions, std::move(steps), far.places, far.width, far.columns}));
    }
    std::shift_right(far_->versions.begin(), far_->versions.end(), 1);
    far_->versions[0] = ++latest_version;
    return old;
}

void Knowledge::make_own_copy_if_shared(unsigned places) {
    if (const Shared<Far> old = begin_change(places)) {
        std::copy_n(old->steps.get(), chunks(*old) * kActorsPerChunk, far_->steps.get());
    }
}

void Knowledge::join_far(const Shared<Far>& other) {
    if (!other || other == far_ || (far_ && far_->includes(*other))) {
        return;
    }
    if (!far_ || other->includes(*far_)) {
        far_ = other;
        return;
    }
    if ((far_->places & ~other->places) != 0) {
        make_own_copy_if_shared(other->places);
        far_->raise_to(*other, cores_);
    } else {
        const Shared<Far> old = begin_change(other->places);
        const math::Isa isa = math::active_isa();
        SUNFLECK_FOR_ISA(isa, take_greater)
        (far_->steps.get(), (old ? old : far_)->steps.get(), other->steps.get(), chunks(*other));
    }
    auto& versions = far_->versions;
    std::shift_right(versions.begin() + 1, versions.end(), 1);
    versions[1] = other->versions[0];
}

void Knowledge::join(const Knowledge& other) {
    if (this == &other) {
        return;
    }
    SUNFLECK_DEBUG_ASSERT_THAT(cores_, ==, other.cores_);
    join_far(other.far_);
    if (other.home_ == home_) {
        std::ranges::transform(near_, other.near_, near_.begin(),
                               [](int32_t ours, int32_t theirs) { return std::max(ours, theirs); });
        return;
    }
    unsigned news = 0;
    for (unsigned place = 0; place < kActorsPerCore; ++place) {
        near_[place] = std::max(near_[place], other.far_ ? other.far_->of(home_, place) : 0);
        news |= other.near_[place] > (far_ ? far_->of(other.home_, place) : 0) ? 1U << place : 0;
    }
    if (news != 0) {
        make_own_copy_if_shared(news);
        for (unsigned place = 0; place < kActorsPerCore; ++place) {
            far_->raise(other.home_, place, other.near_[place]);
        }
    }
}

}  // namespace sunfleck::check
