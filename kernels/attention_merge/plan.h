// Joins the parts into which kernels/attention has cut the keys. Their mean, weighted by each one's
// sum of exp(score), is the softmax over all the keys. The output's tiles are shared out.
//
// For each row of tiles and head, the input has the parts one after another: a head's width of
// results, and then the logarithm of that sum.
//
// Command words: a0 is the address of the input and a2 that of the output; a1 counts the parts; a3
// counts the output's tiles; a4 is 1; a5 is a head's width.
#pragma once

#include "../common.h"

constexpr uint32_t kLogarithms = 0;
constexpr uint32_t kResults = 1;
constexpr uint32_t kOutput = 16;
