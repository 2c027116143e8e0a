#include "check/footprint.hpp"

#include <initializer_list>
#include <utility>

namespace sunfleck::check {

Footprint Footprint::of(int64_t offset, int64_t bytes, int64_t count, int64_t pitch,
                        int64_t outer_count, int64_t outer_pitch) {
    Footprint result{offset, bytes};
    for (auto [repeats, step] : {std::pair{count, pitch}, std::pair{outer_count, outer_pitch}}) {
        if (step < 0) {
            result.offset += (repeats - 1) * step;
            step = -step;
        }
        if (repeats == 1 || step == 0) {
            continue;
        }
        if (result.count > 1) {
            result.outer_count = repeats;
            result.outer_pitch = step;
        } else if (step <= result.bytes) {
            result.bytes += (repeats - 1) * step;
        } else {
            result.count = repeats;
            result.pitch = step;
        }
    }
    return result;
}

bool Footprint::touches(int64_t begin, int64_t end) const {
    for (int64_t j = 0; j < outer_count; ++j) {
        const int64_t start = offset + j * outer_pitch;
        const int64_t behind = begin - (start + bytes);
        // The first run that ends after `begin`.
        const int64_t i = behind < 0 ? 0 : pitch == 0 ? count : behind / pitch + 1;
        if (i < count && start + i * pitch < end) {
            return true;
        }
    }
    return false;
}

bool Footprint::shares_a_byte(const Footprint& other) const {
    if (outer_count == 1 && pitch == other.pitch) {
        // Only the difference of two runs' indices matters, so slide one run along a longer series.
        Footprint extended = other;
        extended.offset -= (count - 1) * pitch;
        extended.count += count - 1;
        return extended.touches(offset, offset + bytes);
    }
    const Footprint& few = runs() < other.runs() ? *this : other;
    const Footprint& many = runs() < other.runs() ? other : *this;
    bool shared = false;
    few.for_each_run([&](int64_t at) { shared = shared || many.touches(at, at + few.bytes); });
    return shared;
}

}  // namespace sunfleck::check
