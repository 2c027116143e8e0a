// One on-chip memory, which knows which of its bytes hold meaningless data.
//
// Each byte has an origin: 0 for good data, else a number for where the bad data came from. Origins
// move with the data, so padding may be loaded and multiplied and only matters if it is stored. To
// keep that cheap, each 32-byte unit has a summary, and its origins are kept only if it is mixed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascend/chip/arena.hpp"
#include "ascend/chip/hardware.hpp"
#include "base/os/mapping.hpp"

namespace sunfleck::ascend {

using Origin = uint8_t;
inline constexpr Origin kGood = 0;
/// Never written, and not yet read by any instruction.
inline constexpr Origin kUnwritten = 1;

/// The largest of some origins: good only if all are.
std::byte worst(const std::byte* origins, int64_t count);

/// Calls `visit(first, count)` with the units of each run.
template <class Visit>
void for_each_span(const check::Footprint& at, Visit visit) {
    at.for_each_run([&](int64_t offset) {
        const int64_t first = offset / kUnitBytes;
        visit(first, divide_up(offset + at.bytes, kUnitBytes) - first);
    });
}

class LocalMemory {
public:
    LocalMemory() = default;
    LocalMemory(int64_t bytes, Arena& arena);
    explicit operator bool() const { return bytes_ != 0; }

    std::byte* const& data() const { return data_; }
    /// Valid only where `expose` was called since the last change.
    std::byte* origins() const { return origins_.data(); }

    /// Whether every unit that `at` touches is wholly good.
    bool is_good(const check::Footprint& at) const;
    /// Whether one of them was never written at all.
    bool has_fresh_unit(const check::Footprint& at) const;
    /// Records that `at` now holds good data.
    void make_good(const check::Footprint& at);
    /// Spells out the origins of the units that `at` touches, giving unwritten bytes `fresh`.
    void expose(const check::Footprint& at, Origin fresh);
    /// Gives that origin to the bytes that are good.
    void spoil(int64_t begin, int64_t end, Origin origin);
    /// Summarises those units again, after their origins were changed.
    void settle(const check::Footprint& at);

private:
    /// A greater one is an origin that all the unit's bytes have, plus kMixed.
    enum Summary : uint8_t { kNeverWritten = 0, kAllGood, kMixed };

    void spoil_bytes(int64_t begin, int64_t end, Origin origin);
    uint8_t* summaries() const { return reinterpret_cast<uint8_t*>(data_ + bytes_); }

    int64_t bytes_ = 0;
    std::byte* data_ = nullptr;
    os::Mapping origins_;  // Most kernels need none.
};

}  // namespace sunfleck::ascend
