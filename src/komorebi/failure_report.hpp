// What the host is told when a command is late.
#pragma once

#include <exception>

#include "blackhole/observe/whereabouts.hpp"
#include "komorebi/dispatcher.hpp"

namespace sunfleck::detail {

/// The report of a missed deadline, which is made in two steps: kernels can say where they are only
/// before the stop flag, and why they gave up only after it.
class DeadlineReport {
public:
    /// At the deadline. The dispatcher must have missed one.
    DeadlineReport(Device& device, const Dispatcher& dispatcher);

    /// The CommandTimeout, once the kernels have had time to leave.
    std::exception_ptr error(const std::vector<CoreState>& states) const;

private:
    const uint32_t slot_index_;
    const Dispatcher::Slot slot_;
    /// The cores that have not reported.
    const std::vector<unsigned> silent_;
    const blackhole::Whereabouts whereabouts_;
    Dispatcher::Agent::Diagnosis diagnosis_;
};

/// For a wait of `timeout` seconds that has ended without these commands. `stalled_cores` are
/// looked at for a deadlock.
WaitTimeout wait_timeout(Device& device, std::vector<Handle> pending, double timeout,
                         std::span<const unsigned> stalled_cores);

}  // namespace sunfleck::detail
