// What the host runtime's calls share: the last error, and the state of the streams.
#pragma once

#include <mutex>
#include <set>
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

/// The pointers that a call has given out. Any thread may use it.
class Handles {
public:
    void add(const void* handle) {
        const std::lock_guard lock(mutex_);
        all_.insert(handle);
    }
    bool has(const void* handle) const {
        const std::lock_guard lock(mutex_);
        return all_.contains(handle);
    }
    /// Returns whether it was there.
    bool remove(const void* handle) {
        const std::lock_guard lock(mutex_);
        return all_.erase(handle) != 0;
    }

private:
    mutable std::mutex mutex_;
    std::set<const void*> all_;
};

/// For launches by `<<<...>>>`. The next synchronisation of the stream returns a failure's code.
void note_launch(double microseconds);
void note_failed_launch(aclrtStream stream, const std::string& why, aclError code);
bool has_queued_a_launch();

}  // namespace sunfleck::ascend
