#include "blackhole/observe/short_writes.hpp"

namespace sunfleck::blackhole {

// A stretch that ends where these bytes begin has been completed by them, so it goes too.
void ShortWrites::forget(uint64_t address, uint32_t bytes) {
    const uint64_t end = address + bytes;
    auto stretch = stretches_.lower_bound(address);
    while (stretch != stretches_.end() && stretch->first <= end) {
        stretch = stretches_.erase(stretch);
    }
    if (stretch != stretches_.end() && stretch->second.first < end) {
        stretch->second.first = end;
    }
}

void ShortWrites::note_write(uint64_t address, uint32_t bytes) {
    uint64_t first = address;
    uint64_t end = address + bytes;
    for (auto other = stretches_.lower_bound(first);
         other != stretches_.end() && other->second.first <= address + bytes; ++other) {
        if (other->second.run == run_) {
            first = std::min(first, other->second.first);
            end = std::max(end, other->first);
        }
    }
    forget(first, end - first);
    stretches_[end] = {first, run_};
}

uint64_t ShortWrites::written_from(uint64_t address) const {
    const auto stretch = stretches_.upper_bound(address);
    return stretch != stretches_.end() && stretch->second.first <= address
               ? stretch->first - address
               : 0;
}

}  // namespace sunfleck::blackhole
