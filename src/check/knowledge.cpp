#include "check/knowledge.hpp"

#include <algorithm>
#include <atomic>

#include "base/assert.hpp"
#include "math/isa.hpp"

namespace sunfleck::check {

SUNFLECK_FOR_EACH_ISA(void take_greater(int32_t* result, const int32_t* a, const int32_t* b,
                                        size_t chunks))

namespace {

void raise_to(int32_t* __restrict steps, const int32_t* __restrict others, size_t count) {
    for (size_t index = 0; index < count; ++index) {
        steps[index] = std::max(steps[index], others[index]);
    }
}

}  // namespace

bool Knowledge::Far::includes(const Far& other) const {
    return std::find(versions.begin(), versions.end(), other.versions[0]) != versions.end();
}

Shared<Knowledge::Far> Knowledge::begin_change() {
    static std::atomic<uint64_t> latest_version{0};
    const size_t actors = size_t{chunks()} * kActorsPerChunk;
    Shared<Far> old;
    if (!far_) {
        far_ = Shared(Far{.steps = std::make_unique<int32_t[]>(actors)});
    } else if (far_.has_other_owners()) {
        old = std::exchange(
            far_, Shared(Far{far_->versions, std::make_unique_for_overwrite<int32_t[]>(actors)}));
    }
    std::shift_right(far_->versions.begin(), far_->versions.end(), 1);
    far_->versions[0] = ++latest_version;
    return old;
}

void Knowledge::join_far(const Shared<Far>& other) {
    if (!other || other == far_ || (far_ && far_->includes(*other))) {
        return;
    }
    if (!far_ || other->includes(*far_)) {
        far_ = other;
        return;
    }
    const Shared<Far> old = begin_change();
    Far& far = *far_;
    const math::Isa isa = math::active_isa();
    SUNFLECK_FOR_ISA(isa, take_greater)
    (far.steps.get(), (old ? *old : far).steps.get(), other->steps.get(), chunks());
    std::shift_right(far.versions.begin() + 1, far.versions.end(), 1);
    far.versions[1] = other->versions[0];
}

void Knowledge::join(const Knowledge& other) {
    if (this == &other) {
        return;
    }
    SUNFLECK_DEBUG_ASSERT_THAT(cores_, ==, other.cores_);
    join_far(other.far_);
    if (other.home_ == home_) {
        raise_to(near_.data(), other.near_.data(), kActorsPerCore);
        return;
    }
    if (other.far_) {
        raise_to(near_.data(), &other.far_->steps[home_ * kActorsPerCore], kActorsPerCore);
    }
    const unsigned first = other.home_ * kActorsPerCore;
    for (unsigned place = 0; place < kActorsPerCore; ++place) {
        if (other.near_[place] > of(first + place)) {
            if (const Shared<Far> old = begin_change()) {
                std::copy_n(old->steps.get(), chunks() * kActorsPerChunk, far_->steps.get());
            }
            raise_to(&far_->steps[first], other.near_.data(), kActorsPerCore);
            return;
        }
    }
}

}  // namespace sunfleck::check
