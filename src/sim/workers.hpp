// Threads that share out the cores of a round.
//
// A round lasts microseconds, so workers spin between rounds before they sleep. An item belongs to
// the worker that ran it last, whose cache holds its state; a worker that runs dry steals from the
// far end of another's share. A round ends when its items are done, not when every worker has
// turned up, so a worker that the system has put to sleep holds nobody back.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "base/os/mapping.hpp"
#include "base/thread_wait.hpp"

namespace sunfleck::sim {

class Workers {
public:
    using Job = std::function<void(uint16_t item, unsigned worker)>;

    /// Worker 0 is the thread that calls `run`. The others start at the first `run`.
    Workers(unsigned count, size_t max_items, Job job);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    unsigned count() const { return count_; }

    /// Calls the job once for each item and returns when all calls have.
    void run(std::span<const uint16_t> items);

private:
    struct alignas(64) Share {
        std::atomic<uint32_t> range{0};  // First unclaimed position, and the end in the top half.
        std::vector<uint16_t> items;
    };

    void start_threads();
    void serve(unsigned worker, const os::Mapping& signal_stack);
    void work(unsigned worker);

    const unsigned count_;
    const Job job_;
    const std::unique_ptr<Share[]> shares_;
    std::vector<uint32_t> sizes_;
    std::vector<uint16_t> owners_;
    std::unique_ptr<std::vector<std::thread>> threads_;
    pid_t process_ = 0;
    std::atomic<bool> closing_{false};
    base::WaitWord round_;
    alignas(64) std::atomic<size_t> unfinished_{0};
};

}  // namespace sunfleck::sim
