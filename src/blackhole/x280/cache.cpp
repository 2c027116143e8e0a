#include "blackhole/x280/cache.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sunfleck::blackhole {

bool Cache::use(unsigned core, uint32_t view, uint32_t address, bool stores, bool may_pass) {
    Line& line = line_for(address);
    const bool misses = line.view != view;
    if (misses) {
        drop(line);
        line = {view, address};
        std::memcpy(window_ + view, bank_ + address, kLineBytes);
    }
    line.is_dirty |= stores;
    if (passes_ != nullptr && may_pass) {
        passes_[view / kLineBytes] = line.is_dirty ? 2 : 1;
    }
    return misses &&
           std::exchange(fetched_[address / kLineBytes % kLines][core], address) != address;
}

void Cache::flush(uint32_t address) {
    std::ranges::replace(fetched_[address / kLineBytes % kLines], address, 0U);
    if (Line& line = line_for(address); line.address == address) {
        drop(line);
    }
}

void Cache::flush_all() {
    fetched_ = {};
    for (Line& line : lines_) {
        drop(line);
    }
}

void Cache::drop(Line& line) {
    if (line.is_dirty) {
        std::memcpy(bank_ + line.address, window_ + line.view, kLineBytes);
    }
    if (passes_ != nullptr) {
        passes_[line.view / kLineBytes] = 0;
    }
    line = {};
}

}  // namespace sunfleck::blackhole
