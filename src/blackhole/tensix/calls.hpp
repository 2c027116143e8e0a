// The host's end of what a Tensix kernel calls.
#pragma once

#include "jit/probes.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

class Processor;

const device::CommonCalls& common_calls();
const device::DataflowCalls& dataflow_calls();
const device::RuntimeCalls& runtime_calls();
jit::ProbeHook probe_hook();

// The parts of CommonCalls that need a Tensix core, each in a file of its own.
void add_buffer_calls(device::CommonCalls& calls);
void add_word_calls(device::CommonCalls& calls);
void add_runtime_costs(device::CommonCalls& calls);

// What ends a Trial's batch: the barrier, and then the pushes, at the back, or the pops.
void await_transfers(Processor& cpu, uint32_t flags, uint32_t tag);
void hand_over_held_pages(Processor& cpu, uint32_t id, bool at_back);

}  // namespace sunfleck::blackhole
