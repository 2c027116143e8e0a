#include "blackhole/observe/walks.hpp"

#include <utility>

namespace sunfleck::blackhole {

std::optional<Walks::Overrun> Walks::Walk::end() {
    const bool is_cut_short = steps < steps_before && place.holds(last.address + stride);
    return std::exchange(is_in_doubt, false) && is_cut_short ? std::optional(crossing)
                                                             : std::nullopt;
}

std::optional<Walks::Overrun> Walks::turn(const Step& step, const Place& place) {
    Walk& walk = walk_of(step);
    const auto stride = static_cast<int32_t>(step.address - walk.last.address);
    const bool is_same = walk.is_of(step);
    if (is_same && walk.place.holds(step.address) && stride == walk.stride) {
        advance(walk, step);
        return std::nullopt;
    }
    std::optional<Overrun> overrun = walk.end();
    const Place left = walk.place;
    // In a place of one step, a page's length has to stand for the stride.
    const bool keeps_stride = walk.steps > 1 && stride == walk.stride;
    const bool crosses = is_same && left.end != 0 && !left.holds(step.address) &&
                         (keeps_stride || (left.end - left.first == left.page_bytes &&
                                           stride == static_cast<int32_t>(left.page_bytes)));
    const bool is_new_target = place.is_held || located_at_[place.buffer] > walk.clock;
    const bool is_certain = located_at_[left.buffer] > walk.clock ||
                            (place.buffer != kTensor && located_at_[place.buffer] == 0 &&
                             located_at_[left.buffer] != 0);
    const uint32_t steps_before = keeps_stride ? walk.steps : 1;
    walk = {step, place, crosses ? stride : 0, 1, clock_, steps_before};
    if (crosses && !is_new_target && place.end != 0) {
        walk.crossing = {step, left};
        walk.is_in_doubt = !is_certain;
        overrun = is_certain ? walk.crossing : overrun;
    }
    return overrun;
}

std::optional<Walks::Overrun> Walks::end_one() {
    for (Walk& walk : walks_) {
        if (const std::optional<Overrun> overrun = walk.end()) {
            return overrun;
        }
    }
    return std::nullopt;
}

}  // namespace sunfleck::blackhole
