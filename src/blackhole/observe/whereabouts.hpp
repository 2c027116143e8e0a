// Says where every kernel is and what it waits for: the report of a hang.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

/// What all the kernels of some cores were doing at one moment.
class Whereabouts {
public:
    /// Call between rounds.
    explicit Whereabouts(std::span<Tensix* const> cores);

    /// A line for each kernel, identical cores together. A kernel comes after the one that it
    /// waits for, so the root cause is first. The kernels must still be loaded.
    /// `sunfleck debug` stops in it.
    std::string text() const;
    /// Whether nothing can go on: no kernel is running.
    bool is_deadlock() const { return deadlock_; }

private:
    struct Entry {
        unsigned core;
        const char* title;
        unsigned rank;
        std::string doing;
        std::string because;
        sim::Backtrace backtrace;
        /// Of the call that `because` speaks of, or 0.
        uintptr_t other_site;
    };

    std::vector<Entry> entries_;
    bool deadlock_ = true;
};

}  // namespace sunfleck::blackhole
