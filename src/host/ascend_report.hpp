// Turns what the time model counted into the public Report.
#pragma once

#include "ascend/observe/timeline.hpp"
#include "ascend/timing/timing.hpp"
#include "sunfleck/ascend.hpp"

namespace sunfleck::ascend {

/// The modelled time of a launch so far, with that of starting the cores.
double microseconds_of(const Timing& timing, const Chip& chip, uint32_t blocks);

/// All but the warnings.
Report report_of(const Timing& timing, const Timeline& timeline, const Chip& chip, uint32_t blocks);

}  // namespace sunfleck::ascend
