// What an Ascend device has allocated in its global memory. Any thread may call any method.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "ascend/chip/costs.hpp"
#include "ascend/chip/global_memory.hpp"

namespace sunfleck::ascend {

class DeviceMemory {
public:
    DeviceMemory() = default;
    DeviceMemory(const DeviceMemory&) = delete;
    DeviceMemory& operator=(const DeviceMemory&) = delete;
    ~DeviceMemory();

    /// Memory that counts as unwritten, and starts an L2 line. Null if `chip` or this computer has
    /// no room for it.
    std::byte* allocate(size_t bytes, const Chip& chip);
    /// Returns whether `data` was the start of an allocation.
    bool free(void* data);

    /// Whether one allocation holds all of the range.
    bool holds(const void* data, size_t bytes) const { return holder_of(data, bytes).has_value(); }
    /// The host is about to write the range. Once it has written a whole allocation, kernels need
    /// not look for unwritten data in that.
    void note_write(const void* data, size_t bytes);
    /// The host has copied the range to `copy`. Returns a finding for meaningless data in it, and
    /// puts zeros in the copy where nothing was ever written, as fresh memory has on the card.
    std::vector<report::Finding> note_read(const void* data, size_t bytes, std::byte* copy) const;
    /// The host has copied a range within the card, whose findings go with it.
    void note_copy(const void* to, const void* from, size_t bytes);

    /// The allocation that holds all of the range.
    std::optional<Allocation> holder_of(const void* data, size_t bytes) const;
    int64_t used_bytes() const;
    std::vector<Allocation> allocations() const;

private:
    mutable std::mutex mutex_;
    std::map<const void*, Allocation> allocations_;  // by their start
    int64_t used_bytes_ = 0;
    uint64_t made_ = 0;
};

}  // namespace sunfleck::ascend
