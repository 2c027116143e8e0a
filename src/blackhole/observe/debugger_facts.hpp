// What the gdb of `sunfleck debug` is told of a Blackhole's CPUs: see base/debugger.hpp.
#pragma once

#include "blackhole/tensix/tensix.hpp"
#include "blackhole/x280/cluster.hpp"

namespace sunfleck::blackhole {

/// Once its kernels are loaded.
void show_to_debugger(Tensix& core);
void show_to_debugger(Cluster& cluster);
/// Before they are unloaded.
void hide_from_debugger(const sim::Core& core);

}  // namespace sunfleck::blackhole
