// What an Ascend device has allocated in its global memory. Any thread may call any method.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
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
    /// The host has copied the range. Returns a finding for meaningless data in it. Unless `copy`
    /// is null, that gets zeros where nothing was ever written, as fresh memory has on the card.
    std::vector<report::Finding> note_read(const void* data, size_t bytes, std::byte* copy) const;
    /// Copies a range within the card. What is meaningless in it stays so.
    void copy(void* to, const void* from, size_t bytes);
    /// A launch has stored to the allocation at `data`, and this was the last call to do so.
    void note_store(const void* data, report::Site site);
    /// What a failed launch leaves unwritten is a mere symptom, so from now on that is not reported
    /// in the allocations that there are.
    void note_failed_launch();

    /// The allocation that holds all of the range.
    std::optional<Allocation> holder_of(const void* data, size_t bytes) const;
    int64_t used_bytes() const;
    std::vector<Allocation> allocations() const;

private:
    /// With the mutex held.
    report::Finding unwritten_output(const Allocation& allocation, int64_t first,
                                     int64_t count) const;

    mutable std::mutex mutex_;
    std::map<const void*, Allocation> allocations_;  // by their start
    std::map<const void*, report::Site> last_stores_;
    int64_t used_bytes_ = 0;
    uint64_t made_ = 0;
    std::set<const void*> excused_;
};

}  // namespace sunfleck::ascend
