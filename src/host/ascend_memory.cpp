#include "host/ascend_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace sunfleck::ascend {

DeviceMemory::~DeviceMemory() {
    for (const auto& [start, allocation] : allocations_) {
        std::free(allocation.data);
    }
}

std::byte* DeviceMemory::allocate(size_t bytes, const Chip& chip) {
    const std::lock_guard lock(mutex_);
    // More than all may be in use, if it was allocated as a larger chip.
    const auto room = static_cast<size_t>(std::max<int64_t>(chip.hbm_bytes - used_bytes_, 0));
    void* start = nullptr;
    // One byte more, so that the end of one allocation is never the start of another.
    if (bytes > room || posix_memalign(&start, cost::kLineBytes, bytes + 1) != 0) {
        return nullptr;
    }
    auto* data = static_cast<std::byte*>(start);
    mark_unwritten(data, bytes);
    used_bytes_ += static_cast<int64_t>(bytes);
    allocations_[data] = {.data = data,
                          .bytes = static_cast<int64_t>(bytes),
                          .name = fmt::format("allocation {}", ++made_),
                          .maybe_unwritten = true};
    return data;
}

bool DeviceMemory::free(void* data) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(data);
    if (found == allocations_.end()) {
        return false;
    }
    used_bytes_ -= found->second.bytes;
    allocations_.erase(found);
    std::free(data);
    return true;
}

bool DeviceMemory::holds(const void* data, size_t bytes) const {
    const std::lock_guard lock(mutex_);
    auto after = allocations_.upper_bound(data);
    if (after == allocations_.begin()) {
        return false;
    }
    const Allocation& allocation = (--after)->second;
    const size_t offset =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(allocation.data);
    const auto size = static_cast<size_t>(allocation.bytes);
    return offset <= size && bytes <= size - offset;
}

void DeviceMemory::note_write(const void* data, size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(data);
    if (found != allocations_.end() && bytes == static_cast<size_t>(found->second.bytes)) {
        found->second.maybe_unwritten = false;
    }
}

int64_t DeviceMemory::used_bytes() const {
    const std::lock_guard lock(mutex_);
    return used_bytes_;
}

std::vector<Allocation> DeviceMemory::allocations() const {
    const std::lock_guard lock(mutex_);
    std::vector<Allocation> all;
    all.reserve(allocations_.size());
    for (const auto& [start, allocation] : allocations_) {
        all.push_back(allocation);
    }
    return all;
}

}  // namespace sunfleck::ascend
