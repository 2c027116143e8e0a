// Zeroed memory that lasts as long as a launch.
//
// A large launch would spend much of its time on page faults, so it gets huge pages. A small one
// does not pay for clearing those, if all that it takes fits in a first chunk of small pages.
#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "base/assert.hpp"
#include "base/os/mapping.hpp"

namespace sunfleck::ascend {

class Arena {
public:
    explicit Arena(size_t first_chunk_bytes) : first_chunk_bytes_(first_chunk_bytes) {}

    /// Any thread may ask. Pieces follow each other from the start of a page.
    std::byte* take(size_t bytes) {
        SUNFLECK_ASSERT(bytes <= kChunkBytes);
        const std::lock_guard lock(mutex_);
        if (chunks_.empty() && bytes <= first_chunk_bytes_) {
            chunks_.push_back(os::Mapping::anonymous(first_chunk_bytes_));
        } else if (chunks_.empty() || used_bytes_ + bytes > chunks_.back().size()) {
            chunks_.push_back(os::Mapping::anonymous(kChunkBytes));
            chunks_.back().prefer_huge_pages();
            used_bytes_ = 0;
        }
        return chunks_.back().data() + std::exchange(used_bytes_, used_bytes_ + bytes);
    }

private:
    static constexpr size_t kChunkBytes = 8 << 20;

    const size_t first_chunk_bytes_;
    std::mutex mutex_;
    std::vector<os::Mapping> chunks_;
    size_t used_bytes_ = 0;  // of the last
};

}  // namespace sunfleck::ascend
