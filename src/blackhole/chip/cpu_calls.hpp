// The host's end of the calls that a kernel on any kind of CPU may make.
#pragma once

#include "jit/gates.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

jit::MeterHooks meter_hooks();

/// The clock, and polling.
void add_time_calls(device::CommonCalls& calls);
/// Printing, rules and profiler zones.
void add_debug_calls(device::CommonCalls& calls);

}  // namespace sunfleck::blackhole
