// x / sqrt(mean(x^2) + epsilon) * weight, with the rows of tiles shared out among the cores.
//
// A row is read twice, first for its squares and then to be scaled, so it may have any length.
//
// Command words: a0 to a2 are the addresses of x, the weight and the output; a3 and a4 count the
// rows and columns of tiles; a5 is the address of the scaler; a6 and a7 are the float bits of
// 1 / length and of epsilon.
#pragma once

#include "../common.h"

constexpr uint32_t kInput = 0;
constexpr uint32_t kWeight = 1;
constexpr uint32_t kScaler = 2;
constexpr uint32_t kOutput = 16;
constexpr uint32_t kSquares = 24;
constexpr uint32_t kFactors = 25;
constexpr uint32_t kBlock = 8;  // Tiles that are read at once.
