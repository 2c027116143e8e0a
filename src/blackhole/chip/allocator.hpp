// Which addresses of a banked memory belong to which tensor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "blackhole/chip/gap_index.hpp"

namespace sunfleck::blackhole {

/// The same addresses in every bank. Page p is in bank p % banks.
struct Region {
    uint32_t address = 0;
    uint32_t bank_bytes = 0;
    uint32_t page_stride = 0;
    uint64_t pages = 0;

    uint32_t end() const { return address + bank_bytes; }
    /// Where the pages of this bank end: the last round of pages may not reach it.
    uint32_t end_in(unsigned bank, unsigned banks) const {
        return address + (pages + banks - 1 - bank) / banks * page_stride;
    }
};

class Allocator {
public:
    enum class Direction { kUp, kDown };

    Allocator(uint32_t first, uint32_t end, Direction direction)
        : first_(first), end_(end), direction_(direction) {
        index_gap_before(regions_.end(), true);
    }

    /// Takes the first gap that fits. Nothing if there is none. Going up, it leaves a margin after
    /// each region while there is room, so that a page just past one is in no other.
    std::optional<Region> allocate(uint64_t pages, uint32_t page_stride, unsigned banks);
    void free(uint32_t address);

    /// By address.
    std::vector<Region> regions() const;
    /// The region that holds `address`, or null. Valid until it is freed.
    const Region* find(uint32_t address) const {
        const auto found = regions_.upper_bound(address);
        return found != regions_.end() && found->second.address <= address ? &found->second
                                                                           : nullptr;
    }
    /// The latest freed region that held `address`, or null. Only recent ones are remembered.
    const Region* find_freed(uint32_t address) const;
    uint32_t largest_gap() const { return gaps_.largest(); }

private:
    /// By their ends.
    using Regions = std::map<uint32_t, Region>;

    /// Adds the gap before that region to the indices, or takes it out of them.
    void index_gap_before(Regions::const_iterator next, bool adds);

    uint32_t first_;
    uint32_t end_;
    Direction direction_;
    Regions regions_;
    GapIndex gaps_;
    /// What is left of each gap after the margin of the region before it.
    GapIndex gaps_after_margins_;
    std::vector<Region> freed_;
};

}  // namespace sunfleck::blackhole
