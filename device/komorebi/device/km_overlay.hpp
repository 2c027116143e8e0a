// Overlays: code that is kept in DRAM, and brought into a slot of L1 when a command needs it.
#pragma once

#include "komorebi/device/detail/km_overlay_slots.hpp"
#include "komorebi/device/km_worker.hpp"

namespace km {
namespace detail {

/// The run's number for what this program calls `number`. One that is another program's has none.
constexpr uint32_t overlay_numbered(uint32_t number) {
#ifdef SUNFLECK_KM_OWN_OVERLAYS
    constexpr uint64_t kFacts[] = {SUNFLECK_KM_OWN_OVERLAYS};
    const auto [shift, own, all] = kFacts;
    const uint64_t bit = number < kOverlays ? uint64_t{1} << number : 0;
    return (own & bit) != 0 ? number + shift : (all & bit) != 0 ? number + kForeignOverlay : number;
#else
    return number;
#endif
}

}  // namespace detail

/// Names an overlay, and moves nothing.
class Overlay {
public:
    Overlay(const detail::Role& kernel, uint32_t number)
        : kernel_(kernel), number_(detail::overlay_numbered(number)) {}

    /// The reader fetches every part that the core lacks, and the others wait for it. So it has to
    /// call this whenever one of them does. False if it gave up.
    bool load() {
        has_failed_ = !detail::load_overlay(kernel_, number_);
        return !has_failed_;
    }

    /// Whether this kernel's part is in a slot.
    bool held() const { return detail::is_held(number_); }

    /// Calls this kernel's part, and returns its value: 0 for void, or if it is not held.
    template <class Argument>
    uint32_t call(const Argument& argument) const {
        if (!has_failed_ && held()) {
            return detail::call_overlay(number_, &kernel_, &argument);
        }
        if (!has_failed_) {
            detail::refuse(kernel_, kGaveBadItem, kWhereOverlayFind,
                           {detail::has_part(number_) ? "it called overlay {} without load()"
                                                      : "overlay {} has no part for this kernel",
                            number_ % detail::kForeignOverlay});
        }
        return 0;
    }

private:
    const detail::Role& kernel_;
    const uint32_t number_;
    bool has_failed_ = false;
};

/// Whether the core holds all the writer's and compute's parts of that overlay.
inline bool overlay_members_held(uint32_t /*control*/, uint32_t number) {
    number = detail::overlay_numbered(number);
    for (uint32_t part = 1; part < detail::kParts; ++part) {
        if (detail::has_part(number, part) && !detail::is_held(number, part)) {
            return false;
        }
    }
    return true;
}

}  // namespace km
