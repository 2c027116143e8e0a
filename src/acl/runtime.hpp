// What the host runtime's calls share: the last error, and the state of the streams.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "acl/acl.h"

namespace sunfleck::ascend {

/// Keeps the error for this thread, and returns its code.
aclError failure(const std::string& call, const std::string& why,
                 aclError code = ACL_ERROR_INVALID_PARAM);

template <class T>
aclError give(const char* call, T* place, T value) {
    if (place == nullptr) {
        return failure(call, "the place for the result is null");
    }
    *place = value;
    return ACL_SUCCESS;
}

/// The memory from aclrtMallocHost. Any thread may use it.
class HostAllocations {
public:
    void add(const void* start, size_t bytes) {
        const std::lock_guard lock(mutex_);
        sizes_[address_of(start)] = bytes;
    }
    /// Whether those bytes are inside one allocation.
    bool holds(const void* data, size_t bytes) const {
        const std::lock_guard lock(mutex_);
        const auto found = sizes_.lower_bound(address_of(data));
        return found != sizes_.end() && bytes <= found->second &&
               address_of(data) - found->first <= found->second - bytes;
    }
    /// Returns whether it was there.
    bool remove(const void* start) {
        const std::lock_guard lock(mutex_);
        return sizes_.erase(address_of(start)) != 0;
    }

private:
    static uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

    mutable std::mutex mutex_;
    std::map<uintptr_t, size_t, std::greater<>> sizes_;  ///< by start, the highest first
};

/// Moves the clock that events read. Every kind of launch does.
void note_card_time(double microseconds);

/// For launches by `<<<...>>>`. The next synchronisation of the stream returns a failure's code.
void note_launch();
void note_failed_launch(aclrtStream stream, const std::string& why, aclError code);
bool has_queued_a_launch();

}  // namespace sunfleck::ascend
