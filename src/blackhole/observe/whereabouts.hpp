// Says where every kernel is and what it waits for: the report of a hang.
#pragma once

#include <string>
#include <vector>

#include "blackhole/card.hpp"
#include "report/finding.hpp"

namespace sunfleck::blackhole {

/// What all the kernels of some cores were doing at one moment.
class Whereabouts {
public:
    Whereabouts() = default;
    /// Call between rounds.
    Whereabouts(Card& card, const std::vector<unsigned>& cores);

    /// A line for each kernel, identical cores together. A kernel comes after the one that it
    /// waits for, so the root cause is first. The kernels must still be loaded.
    std::string text() const;
    /// Whether nothing can go on: no kernel is running.
    bool is_deadlock() const { return deadlock_; }

private:
    struct Entry {
        unsigned core;
        Role role;
        unsigned rank;
        std::string doing;
        std::string because;
        engine::Backtrace backtrace;
    };

    std::vector<Entry> entries_;
    bool deadlock_ = true;
};

/// "reader", or "compute (math)".
std::string title_of(Role role);

/// The warnings with their lines looked up, and identical cores together.
std::vector<check::Finding> findings_of(const std::vector<Warning>& warnings);

}  // namespace sunfleck::blackhole
