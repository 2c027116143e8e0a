#include "blackhole/chip/allocator.hpp"

namespace sunfleck::blackhole {
namespace {

uint64_t with_margin(uint32_t bytes) {
    constexpr uint32_t kWidestMargin = 1 << 16;
    return uint64_t{bytes} + std::min(bytes, kWidestMargin);
}

}  // namespace

void Allocator::index_gap_before(Regions::const_iterator next, bool adds) {
    const Region* last = next != regions_.begin() ? &std::prev(next)->second : nullptr;
    const uint32_t end = next != regions_.end() ? next->second.address : end_;
    const auto index = [&](GapIndex& gaps, uint64_t start) {
        if (start < end) {
            gaps.set(start, adds ? end - start : 0);
        }
    };
    index(gaps_, last != nullptr ? last->end() : first_);
    index(gaps_after_margins_,
          last != nullptr ? last->address + with_margin(last->bank_bytes) : first_);
}

std::vector<Region> Allocator::regions() const {
    std::vector<Region> all;
    all.reserve(regions_.size());
    for (const auto& entry : regions_) {
        all.push_back(entry.second);
    }
    return all;
}

std::optional<Region> Allocator::allocate(uint64_t pages, uint32_t page_stride, unsigned banks) {
    const uint64_t rounds = std::max<uint64_t>(pages / banks + (pages % banks != 0 ? 1 : 0), 1);
    if (rounds > end_ / page_stride) {
        return std::nullopt;
    }
    const auto bytes = static_cast<uint32_t>(rounds * page_stride);
    const std::optional<uint32_t> gap = gaps_.find(bytes, direction_ == Direction::kDown);
    if (!gap) {
        return std::nullopt;
    }
    Region chosen{*gap, bytes, page_stride, pages};
    if (direction_ == Direction::kUp) {
        chosen.address = gaps_after_margins_.find(with_margin(bytes)).value_or(*gap);
    }
    const auto next = regions_.upper_bound(chosen.address);
    if (direction_ == Direction::kDown) {
        chosen.address = (next != regions_.end() ? next->second.address : end_) - bytes;
    }
    index_gap_before(next, false);
    index_gap_before(regions_.emplace_hint(next, chosen.end(), chosen), true);
    index_gap_before(next, true);
    return chosen;
}

void Allocator::free(uint32_t address) {
    constexpr size_t kRemembered = 64;
    if (const Region* region = find(address)) {
        freed_.insert(freed_.begin(), *region);
        freed_.resize(std::min(freed_.size(), kRemembered));
        const auto place = regions_.find(region->end());
        index_gap_before(place, false);
        index_gap_before(std::next(place), false);
        index_gap_before(regions_.erase(place), true);
    }
}

const Region* Allocator::find_freed(uint32_t address) const {
    const auto found = std::find_if(freed_.begin(), freed_.end(), [&](const Region& region) {
        return address >= region.address && address < region.end();
    });
    return found != freed_.end() ? &*found : nullptr;
}

}  // namespace sunfleck::blackhole
