// Runs a kernel on the card, and turns what comes of it into a Report or an exception.
#pragma once

#include <vector>

#include "ascend/chip/costs.hpp"
#include "ascend/chip/global_memory.hpp"
#include "ascendc/launch.h"
#include "sunfleck/ascend.hpp"

namespace sunfleck::ascend {

/// The chip that the settings choose. Throws std::invalid_argument unless it has `cores`.
const Chip& chip_for(const Settings& settings, int64_t cores = 1);

Report run(const detail::KernelEntry& entry, uint32_t cores, std::vector<Allocation> allocations,
           const Settings& settings);

/// What aclrtMalloc has handed out.
std::vector<Allocation> acl_allocations();

}  // namespace sunfleck::ascend
