// Shared by the three kernels and the host.
#pragma once

#include <stdint.h>

// a0, a1, a2: the addresses of left, right and sum. a3: how many tiles to add.
// a4: the first page of right, which may be a later part of the same tensor as left.
constexpr uint32_t kHandlerAdd = 1;

constexpr uint32_t kLeft = 0;
constexpr uint32_t kRight = 1;
constexpr uint32_t kSum = 16;
