// The cores of one launch, which run in rounds.
//
// In a round each core runs until it waits for another or has used its quantum. Between rounds the
// card passes their flags on, hands their findings to the sink and feeds the time model. All of
// that goes core by core in a fixed order, so nothing depends on the number of workers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ascend/core.hpp"
#include "ascend/timing/timing.hpp"
#include "ascendc/launch.h"
#include "sim/simulation.hpp"

namespace sunfleck::ascend {

class Card {
public:
    struct Options {
        Chip chip;
        uint32_t blocks = 1;
        unsigned workers = 1;
        bool arithmetic = true;
        settings::Values settings;
        /// See LaunchFacts.
        std::function<bool()> is_abandoned = [] { return false; };
    };

    /// Starts the kernel. The memory, the observers and the sink must outlive the card.
    Card(const Options& options, const detail::KernelEntry& entry, const GlobalMemory& memory,
         Observers observers, report::Sink& sink);

    /// Returns whether there is more to do. There is not once it has failed, and the times then
    /// mean nothing.
    bool run_round();
    /// A queued launch may have errors in its sink, and still run to its end.
    bool has_failed() const { return has_failed_; }
    const Timing& timing() const { return timing_; }
    /// Of two cores' stores, the later core's.
    LastStores last_stores() const;
    /// Where each kernel is that has not ended, as lines that each begin with a newline.
    std::string whereabouts() const;

private:
    void take_turns();
    void deliver_posts();
    void collect();
    void end_waits();
    /// Returns whether any core can run.
    bool resume_ready();
    void check_leftovers();
    void report_zero_divisors();

    const settings::Values settings_;
    const double megahertz_;
    const bool goes_on_;
    bool has_failed_ = false;
    /// Since any core last did something other than poll.
    uint32_t idle_rounds_ = 0;
    PostOffice post_office_;
    Arena arena_;
    const Observers observers_;
    report::Sink& sink_;
    const std::vector<std::unique_ptr<Core>> cores_;
    FlagNetwork<Signal> network_;
    Timing timing_;
    sim::Simulation simulation_;
};

}  // namespace sunfleck::ascend
