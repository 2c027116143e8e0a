// What the host is told when a command is late.
#pragma once

#include <exception>

#include "blackhole/observe/whereabouts.hpp"
#include "komorebi/dispatchers.hpp"

namespace sunfleck::detail {

/// The report of a missed deadline, which is made in two steps: kernels can say where they are only
/// before they are told to leave, and how that went only after it.
class DeadlineReport {
public:
    /// At the deadline of that dispatcher's slot. It covers the command's other parts too.
    DeadlineReport(Dispatchers& dispatchers, const Dispatcher& dispatcher, uint32_t slot);

    /// The CommandTimeout that ends the run, once the kernels have had time to leave. `states` are
    /// by rank. `advice` says how the run could have gone on.
    std::exception_ptr error(const std::vector<CoreState>& states, const std::string& advice) const;
    /// That of a command which was given up. `states` are its group's, from the deadline.
    CommandTimeout given_up(std::vector<CoreState> states, std::vector<uint32_t> recovered) const;

private:
    std::string subject() const;
    std::string facts() const;
    CommandTimeout with_fields(const std::string& text, std::vector<uint32_t> cores) const;

    const bool over_islands_;
    const uint32_t slot_index_;
    const Dispatcher::Slot slot_;
    /// The ranks that have not reported.
    std::vector<uint32_t> silent_;
    Dispatcher::Agent::Diagnosis diagnosis_;
    /// Our own lines, which follow Komorebi's.
    std::string explanation_;
};

/// The slots, on any island, that hold a part of this one's command.
std::vector<std::pair<Dispatcher*, uint32_t>> parts_of(Dispatchers& dispatchers,
                                                       const Dispatcher::Slot& slot);

/// For a wait of `timeout` seconds that has ended without these commands. `stalled_cores` are
/// looked at for a deadlock.
WaitTimeout wait_timeout(Device& device, std::vector<Handle> pending, double timeout,
                         std::span<const unsigned> stalled_cores);

}  // namespace sunfleck::detail
