// Shared by the kernels and the host.
#pragma once

#include <stdint.h>

// Both handlers take: a0 the input's address, a2 tiles for each core, a3 tiles in a block, and a4
// the pattern's word. READ reads them a5 times over; COPY writes them once to the tensor at a1.
constexpr uint32_t kHandlerRead = 1;
constexpr uint32_t kHandlerCopy = 2;

constexpr uint32_t kInputMoverA = 0;
constexpr uint32_t kInputMoverB = 1;
constexpr uint32_t kOutputMoverA = 16;
constexpr uint32_t kOutputMoverB = 17;
