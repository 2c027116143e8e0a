// The host's end of what kernels call.
#pragma once

#include "blackhole/tensix/processor.hpp"
#include "jit/metering.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

const device::CommonCalls& common_calls();
const device::DataflowCalls& dataflow_calls();
jit::MeterHooks meter_hooks();

// The parts of CommonCalls, each in a file of its own.
void add_buffer_calls(device::CommonCalls& calls);
void add_word_calls(device::CommonCalls& calls);
void add_debug_calls(device::CommonCalls& calls);

}  // namespace sunfleck::blackhole
