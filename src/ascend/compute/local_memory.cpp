#include "ascend/compute/local_memory.hpp"

#include <algorithm>
#include <cstring>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

/// Compares the bytes with themselves, one further on, because memcmp is vectorised.
bool all_equal(const void* bytes, int64_t count, uint8_t value) {
    const auto* first = static_cast<const uint8_t*>(bytes);
    return *first == value && std::memcmp(first, first + 1, count - 1) == 0;
}

}  // namespace

std::byte worst(const std::byte* origins, int64_t count) {
    static constexpr std::byte kGoodUnit[kUnitBytes] = {};
    if (count <= 0 || (count == kUnitBytes && std::memcmp(origins, kGoodUnit, kUnitBytes) == 0) ||
        (count > kUnitBytes && all_equal(origins, count, kGood))) {
        return std::byte{kGood};
    }
    return *std::max_element(origins, origins + count);
}

LocalMemory::LocalMemory(int64_t bytes, Arena& arena)
    : bytes_(bytes), data_(arena.take(round_up(bytes + bytes / kUnitBytes, kFractalBytes))) {}

bool LocalMemory::is_good(const check::Footprint& at) const {
    SUNFLECK_DEBUG_ASSERT(at.offset >= 0 && at.end() <= bytes_);
    bool good = true;
    for_each_span(at, [&](int64_t first, int64_t count) {
        good = good && all_equal(summaries() + first, count, kAllGood);
    });
    return good;
}

bool LocalMemory::has_fresh_unit(const check::Footprint& at) const {
    bool has_one = false;
    for_each_span(at, [&](int64_t first, int64_t count) {
        has_one = has_one || std::memchr(summaries() + first, kNeverWritten, count) != nullptr;
    });
    return has_one;
}

void LocalMemory::make_good(const check::Footprint& at) {
    SUNFLECK_DEBUG_ASSERT(at.offset >= 0 && at.end() <= bytes_);
    if ((at.offset | at.bytes | at.pitch | at.outer_pitch) % kUnitBytes == 0) {
        for_each_span(at, [&](int64_t first, int64_t count) {
            std::memset(summaries() + first, kAllGood, count);
        });
    } else {
        expose(at, kUnwritten);
        at.for_each_run([&](int64_t offset) { std::memset(origins() + offset, kGood, at.bytes); });
        settle(at);
    }
}

void LocalMemory::expose(const check::Footprint& at, Origin fresh) {
    if (!origins_) {
        origins_ = os::Mapping::anonymous(bytes_);
    }
    for_each_span(at, [&](int64_t first, int64_t count) {
        for (int64_t unit = first; unit < first + count; ++unit) {
            std::byte* bytes = origins() + unit * kUnitBytes;
            if (const uint8_t summary = summaries()[unit]; summary != kMixed) {
                std::memset(bytes,
                            summary == kAllGood        ? kGood
                            : summary == kNeverWritten ? fresh
                                                       : summary - kMixed,
                            kUnitBytes);
            } else if (fresh != kUnwritten &&
                       std::memchr(bytes, kUnwritten, kUnitBytes) != nullptr) {
                std::replace(bytes, bytes + kUnitBytes, std::byte{kUnwritten}, std::byte{fresh});
            }
        }
    });
}

void LocalMemory::spoil_bytes(int64_t begin, int64_t end, Origin origin) {
    const check::Footprint at{begin, end - begin};
    expose(at, kUnwritten);
    std::replace(origins() + begin, origins() + end, std::byte{kGood}, std::byte{origin});
    settle(at);
}

// Most such bytes are never read, so whole units only get a summary.
void LocalMemory::spoil(int64_t begin, int64_t end, Origin origin) {
    uint8_t* const of_units = summaries();
    for (int64_t at = begin, next = 0; at < end; at = next) {
        next = std::min((at / kUnitBytes + 1) * kUnitBytes, end);
        uint8_t& summary = of_units[at / kUnitBytes];
        if (summary == kAllGood && next - at == kUnitBytes && origin <= UINT8_MAX - kMixed) {
            summary = origin + kMixed;
        } else if (is_any(summary, kAllGood, kMixed)) {
            spoil_bytes(at, next, origin);
        }
    }
}

void LocalMemory::settle(const check::Footprint& at) {
    static constexpr std::byte kGoodUnit[kUnitBytes] = {};
    for_each_span(at, [&](int64_t first, int64_t count) {
        for (int64_t unit = first; unit < first + count; ++unit) {
            const bool good =
                std::memcmp(origins() + unit * kUnitBytes, kGoodUnit, kUnitBytes) == 0;
            summaries()[unit] = good ? kAllGood : kMixed;
        }
    });
}

}  // namespace sunfleck::ascend
