// Memory for records that are made in great numbers, touched at random, and dropped all at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/os/mapping.hpp"

namespace sunfleck::check {

/// Sizes are powers of two. Beyond the first few megabytes it takes huge pages, since otherwise the
/// host spends most of a large check on translating addresses.
class Arena {
public:
    /// Aligned to a cache line.
    void* take(size_t bytes) {
        if (void*& spare = spare_[std::countr_zero(bytes)]; spare != nullptr) {
            return std::exchange(spare, *static_cast<void**>(spare));
        }
        bytes = std::max(bytes, kLineBytes);
        if (chunks_.empty() || used_ + bytes > kChunkBytes) {
            add_chunk();
        }
        return chunks_.back().data() + std::exchange(used_, used_ + bytes);
    }
    void give_back(void* memory, size_t bytes) {
        *static_cast<void**>(memory) = std::exchange(spare_[std::countr_zero(bytes)], memory);
    }
    /// Takes everything back.
    void clear() {
        chunks_.resize(std::min<size_t>(chunks_.size(), 1));
        used_ = 0;
        spare_ = {};
    }

private:
    static constexpr size_t kLineBytes = 64;
    static constexpr size_t kChunkBytes = 8 * os::kHugePageBytes;

    [[gnu::noinline]] void add_chunk() {
        chunks_.push_back(os::Mapping::anonymous(kChunkBytes));
        used_ = 0;
        if (chunks_.size() > 1) {
            chunks_.back().prefer_huge_pages();
        }
    }

    std::vector<os::Mapping> chunks_;
    size_t used_ = 0;
    /// By size: a list through the first word of each.
    std::array<void*, 32> spare_{};
};

}  // namespace sunfleck::check
