// What the parts of a thread's library have in common.
//
// A member whose first parameter is an X280Cpu runs on that core's fiber, and most are calls of
// kmx.h: see library.cpp. Such a frame owns no memory, since it may be abandoned.
#pragma once

#include "blackhole/x280/cluster.hpp"
#include "kmx_layout.h"
#include "komorebi/threads/timed_queue.hpp"

namespace sunfleck::detail {

using blackhole::X280Cpu;
/// An address in the thread's window.
using Pointer = uintptr_t;

class RunningThread;

}  // namespace sunfleck::detail
