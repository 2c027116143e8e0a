#pragma once

#include "host/load.hpp"

namespace sunfleck::detail {

/// Runs the card until all of the load's kernels have returned, and gives the time that they took.
/// Throws KernelFailed if they fail, hang, or need more than `deadline` seconds of card time.
Cycles run_to_end(Device& device, Load& load, const std::string& name, double deadline);

}  // namespace sunfleck::detail
