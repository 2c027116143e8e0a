// Decodes the NoC addresses that kernels pass, and refuses those that no memory answers to.
#pragma once

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

/// The tensor and page that a page call meant.
struct PageOf {
    uint32_t base = 0;
    uint32_t page = 0;
};

/// Sets the request's target and remote address (and, for DRAM, its tensor) for `bytes`
/// at `address`, or else `cpu` fails.
void aim(Processor& cpu, Request& request, uint64_t address, uint32_t bytes,
         const PageOf* page = nullptr);

/// The same for a multicast that the kernel says has this many receivers.
void aim_at_rectangle(Processor& cpu, Request& request, uint64_t address, uint32_t bytes,
                      uint32_t receivers);

}  // namespace sunfleck::blackhole
