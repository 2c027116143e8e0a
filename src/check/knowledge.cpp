#include "check/knowledge.hpp"

#include <algorithm>
#include <atomic>

#include "math/isa.hpp"

namespace sunfleck::check {

SUNFLECK_FOR_EACH_ISA(void raise_all_to(int32_t* steps, const int32_t* others))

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

Knowledge::Far& Knowledge::changed_far() {
    static std::atomic<uint64_t> latest_version{0};
    if (!far_) {
        far_ = Shared(Far{});
    } else if (far_.has_other_owners()) {
        far_ = Shared(*far_);
    }
    std::shift_right(far_->versions.begin(), far_->versions.end(), 1);
    far_->versions[0] = ++latest_version;
    return *far_;
}

void Knowledge::join_far(const Shared<Far>& other) {
    if (!other || other == far_ || (far_ && far_->includes(*other))) {
        return;
    }
    if (!far_ || other->includes(*far_)) {
        far_ = other;
        return;
    }
    Far& far = changed_far();
    const math::Isa isa = math::active_isa();
    SUNFLECK_FOR_ISA(isa, raise_all_to)(far.steps.data(), other->steps.data());
    std::shift_right(far.versions.begin() + 1, far.versions.end(), 1);
    far.versions[1] = other->versions[0];
}

void Knowledge::join(const Knowledge& other) {
    if (this == &other) {
        return;
    }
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
            raise_to(&changed_far().steps[first], other.near_.data(), kActorsPerCore);
            return;
        }
    }
}

}  // namespace sunfleck::check
