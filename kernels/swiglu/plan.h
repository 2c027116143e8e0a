// silu(gate) * up, with the tiles shared out among the cores.
//
// Command words: a0 to a2 are the addresses of gate, up and the output; a3 counts the tiles; a4
// is 1.
#pragma once

#include "../common.h"

constexpr uint32_t kGate = 0;
constexpr uint32_t kUp = 1;
constexpr uint32_t kOutput = 16;
constexpr uint32_t kBlock = 4;  // Tiles that are read at once.
