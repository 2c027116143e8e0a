#pragma once

#include <cstddef>

namespace sunfleck::base {

enum class Cache { kOuter = 2, kInner = 3 };

/// Asks the processor for these bytes, which are needed soon.
template <Cache kCache = Cache::kInner>
inline void prefetch(const void* first, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64) {
        __builtin_prefetch(static_cast<const std::byte*>(first) + offset, 0,
                           static_cast<int>(kCache));
        asm volatile("");  // Otherwise g++ finds that the loop does nothing, and drops it.
    }
}

}  // namespace sunfleck::base
