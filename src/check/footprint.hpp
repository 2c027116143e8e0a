// The bytes that one strided transfer touches. Comparing two footprints costs far less than keeping
// a record for every byte.
#pragma once

#include <compare>
#include <cstdint>

namespace sunfleck::check {

/// Runs of `bytes` at `offset + i * pitch + j * outer_pitch`, for i < count and j < outer_count.
/// Pitches are not negative, and nothing is empty.
struct Footprint {
    int64_t offset = 0;
    int64_t bytes = 0;
    int64_t count = 1;
    int64_t pitch = 0;
    int64_t outer_count = 1;
    int64_t outer_pitch = 0;

    /// Takes pitches of any sign, and joins runs that touch or repeat.
    static Footprint of(int64_t offset, int64_t bytes, int64_t count = 1, int64_t pitch = 0,
                        int64_t outer_count = 1, int64_t outer_pitch = 0);

    /// One past the last byte.
    int64_t end() const {
        return offset + (outer_count - 1) * outer_pitch + (count - 1) * pitch + bytes;
    }
    int64_t runs() const { return count * outer_count; }

    /// Calls `visit(offset)` for each run.
    template <class Visit>
    void for_each_run(Visit visit) const {
        for (int64_t j = 0; j < outer_count; ++j) {
            for (int64_t i = 0; i < count; ++i) {
                visit(offset + j * outer_pitch + i * pitch);
            }
        }
    }

    /// Exact: interleaved footprints do not overlap.
    bool overlaps(const Footprint& other) const {
        return offset < other.end() && other.offset < end() && shares_a_byte(other);
    }
    /// True only if every byte of `other` is one of these; it may miss a strided case.
    bool covers(const Footprint& other) const {
        return *this == other || (runs() == 1 && offset <= other.offset && other.end() <= end());
    }

    auto operator<=>(const Footprint&) const = default;

private:
    bool shares_a_byte(const Footprint& other) const;
    bool touches(int64_t begin, int64_t end) const;
};

}  // namespace sunfleck::check
