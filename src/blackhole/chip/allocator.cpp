#include "blackhole/chip/allocator.hpp"

namespace sunfleck::blackhole {
namespace {

uint64_t with_margin(uint32_t bytes) {
    constexpr uint32_t kWidestMargin = 1 << 16;
    return uint64_t{bytes} + std::min(bytes, kWidestMargin);
}

std::optional<uint32_t> place_with_margins(const std::vector<Region>& regions, uint32_t bytes,
                                           uint64_t start, uint32_t end) {
    for (const Region& region : regions) {
        if (start + with_margin(bytes) <= region.address) {
            return start;
        }
        start = std::max(start, region.address + with_margin(region.bank_bytes));
    }
    return start + with_margin(bytes) <= end ? std::optional<uint32_t>(start) : std::nullopt;
}

}  // namespace

template <class Visit>
void Allocator::for_each_gap(Visit visit) const {
    uint32_t start = first_;
    for (const Region& region : regions_) {
        visit(start, region.address);
        start = region.end();
    }
    visit(start, end_);
}

std::optional<Region> Allocator::allocate(uint64_t pages, uint32_t page_stride, unsigned banks) {
    const uint64_t rounds = std::max<uint64_t>(pages / banks + (pages % banks != 0 ? 1 : 0), 1);
    if (rounds > end_ / page_stride) {
        return std::nullopt;
    }
    const auto bytes = static_cast<uint32_t>(rounds * page_stride);
    std::optional<Region> chosen;
    for_each_gap([&](uint32_t start, uint32_t end) {
        if (end - start >= bytes && (direction_ == Direction::kDown || !chosen)) {
            chosen = {direction_ == Direction::kUp ? start : end - bytes, bytes, page_stride,
                      pages};
        }
    });
    if (chosen && direction_ == Direction::kUp) {
        chosen->address =
            place_with_margins(regions_, bytes, first_, end_).value_or(chosen->address);
    }
    if (chosen) {
        const auto place = std::partition_point(
            regions_.begin(), regions_.end(),
            [&](const Region& region) { return region.address < chosen->address; });
        regions_.insert(place, *chosen);
    }
    return chosen;
}

void Allocator::free(uint32_t address) {
    constexpr size_t kRemembered = 64;
    if (const Region* region = find(address)) {
        freed_.insert(freed_.begin(), *region);
        freed_.resize(std::min(freed_.size(), kRemembered));
        regions_.erase(regions_.begin() + (region - regions_.data()));
    }
}

const Region* Allocator::find_freed(uint32_t address) const {
    const auto found = std::find_if(freed_.begin(), freed_.end(), [&](const Region& region) {
        return address >= region.address && address < region.end();
    });
    return found != freed_.end() ? &*found : nullptr;
}

uint32_t Allocator::largest_gap() const {
    uint32_t largest = 0;
    for_each_gap([&](uint32_t start, uint32_t end) { largest = std::max(largest, end - start); });
    return largest;
}

}  // namespace sunfleck::blackhole
