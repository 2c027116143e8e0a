// GM: the allocations that kernels may touch. Their addresses are the host's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "ascend/chip/spoilt_ranges.hpp"
#include "check/footprint.hpp"

namespace sunfleck::ascend {

struct Allocation {
    std::byte* data = nullptr;
    int64_t bytes = 0;
    std::string name;
    bool read_only = false;
    /// It was filled by `mark_unwritten`, and parts may still be so.
    bool maybe_unwritten = false;
    /// Null for memory that the host lends to one launch.
    std::shared_ptr<SpoiltRanges> spoilt{};

    /// "GM bytes 0x0 to 0xff of A (512 bytes)"
    std::string describe(const check::Footprint& at) const;
};

/// Fills memory with a pattern that stands for "never written", and is NaN in every float type. A
/// pattern needs no record of who wrote what, so the host may also write through its pointer.
void mark_unwritten(std::byte* data, size_t bytes);
inline constexpr uint64_t kUnwrittenPattern = 0xFFD3'7FB5'FFC9'7FE7;
inline constexpr int64_t kPatternBytes = sizeof kUnwrittenPattern;
/// Whether the aligned 8 bytes at `word` still hold the pattern.
inline bool is_unwritten(const std::byte* word) {
    return std::memcmp(word, &kUnwrittenPattern, kPatternBytes) == 0;
}

/// Calls `visit(offset)` for each aligned word that overlaps the range and was never written.
template <class Visit>
void for_each_unwritten(const Allocation& allocation, int64_t begin, int64_t end, Visit visit) {
    if (allocation.maybe_unwritten) {
        end = std::min(end, allocation.bytes - allocation.bytes % kPatternBytes);
        for (int64_t word = begin - begin % kPatternBytes; word < end; word += kPatternBytes) {
            if (is_unwritten(allocation.data + word)) {
                visit(word);
            }
        }
    }
}

// Memory from aclrtMalloc is followed to the byte. What a store leaves of a word is a gap: it is
// listed among the spoilt ranges, and holds a second pattern, so that a write through a pointer
// still counts.

/// Any range of such an allocation becomes unwritten.
void mark_unwritten(const Allocation& allocation, int64_t begin, int64_t end);
/// Good data is about to be stored there.
void prepare_store(const Allocation& allocation, int64_t begin, int64_t end);
/// The spoilt ranges and the gaps, cut to the given range and in order.
std::vector<SpoiltRanges::Range> flaws_within(const Allocation& allocation, int64_t begin,
                                              int64_t end);

/// The allocations of one launch. They may overlap, as two views of one array do.
class GlobalMemory {
public:
    explicit GlobalMemory(std::vector<Allocation> allocations);

    /// The allocation that holds `address` and reaches furthest, or null.
    const Allocation* find(uintptr_t address) const;
    size_t index_of(const Allocation& allocation) const {
        return &allocation - allocations_.data();
    }
    const Allocation& operator[](size_t index) const { return allocations_[index]; }
    size_t size() const { return allocations_.size(); }

private:
    std::vector<Allocation> allocations_;  // by address
    std::vector<size_t> furthest_;         // of each and those before it
};

}  // namespace sunfleck::ascend
