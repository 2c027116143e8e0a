// What the host's Block MMAD templates need from libsunfleck besides arithmetic: threads, scratch
// memory and the size of the cache. Internal: it may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sunfleck/export.hpp"

namespace sunfleck::detail::host {

/// The most threads that one job gets, however many are asked for.
inline constexpr int kMaxThreads = 1024;
inline constexpr std::size_t kScratchBytes = std::size_t{12} << 20;

/// Throws std::invalid_argument unless `requested` is 0 or a value of the setting `threads`.
SUNFLECK_API void check_threads(std::int64_t requested);

/// `requested`, or for 0 the value of SUNFLECK_THREADS, or else one for each available CPU; but no
/// more than are `useful`. Throws as `check_threads` does.
SUNFLECK_API int thread_count(int requested, std::int64_t useful);

using Task = void (*)(const void* context, std::int64_t index);

/// Calls `task(context, i)` for each i below `count`, in no fixed order, on the calling thread and
/// up to `threads - 1` others, all in the caller's floating-point mode. Returns when all calls
/// have; if any threw, throws the first exception. Safe in any thread, in a task and after a fork.
SUNFLECK_API void run_tasks(int threads, std::int64_t count, Task task, const void* context);

template <class Function>
void for_each_index(int threads, std::int64_t count, const Function& function) {
    const Task task = [](const void* context, std::int64_t index) {
        (*static_cast<const Function*>(context))(index);
    };
    run_tasks(threads, count, task, &function);
}

/// kScratchBytes that belong to the calling thread until it ends, aligned to a page. Only the pages
/// that are touched take memory. Throws std::bad_alloc.
SUNFLECK_API void* thread_scratch();

/// A CPU's share of its level-2 cache, or a cautious guess.
SUNFLECK_API std::size_t level2_cache_bytes();

}  // namespace sunfleck::detail::host
