// One launch on the card: runs the cores in rounds and, between rounds, passes their flags on,
// checks their accesses to GM and feeds the time model. All of that goes core by core in a fixed
// order, so nothing depends on the number of workers.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ascend/core.hpp"
#include "ascend/timing/timing.hpp"
#include "ascendc/launch.h"

namespace sunfleck::ascend {

class Card {
public:
    struct Options {
        Chip chip;
        uint32_t blocks = 1;
        unsigned workers = 1;
        bool arithmetic = true;
        bool survive_zero_divisor = false;
        size_t span_limit = 0;
        /// Called between rounds, if set. It may throw to end the launch.
        std::function<void()> poll;
        Timing::Observer observer;
    };

    Card(const Options& options, std::vector<Allocation> allocations);

    /// Returns the findings, errors first. After an error the times mean nothing.
    std::vector<check::Finding> run(const detail::KernelEntry& entry);
    const Timing& timing() const { return timing_; }

private:
    std::vector<std::unique_ptr<Core>> make_cores() const;
    std::vector<Trace*> traces() const;
    void take_turns();
    void collect();
    /// Returns whether any core can run.
    bool resume_ready();
    void check_leftovers();
    void warn_of_zero_divisors();
    void add(check::Finding finding);

    const Options options_;
    const GlobalMemory memory_;
    const std::vector<std::unique_ptr<Core>> cores_;
    FlagNetwork<Signal> network_;
    GlobalRaces races_;
    Timing timing_;
    std::vector<check::Finding> findings_;
    bool failed_ = false;
};

}  // namespace sunfleck::ascend
