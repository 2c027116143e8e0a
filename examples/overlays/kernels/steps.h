// Applies one step to each core's row of a tensor in L1.
// Arguments: a0 the step's overlay, a1 the row's address, a2 its words, a3 the step's operand.
#pragma once

#include "komorebi/device/km_overlay.hpp"

constexpr uint32_t kHandlerApply = 1;

constexpr uint32_t kOverlayAdd = 1;
constexpr uint32_t kOverlaySquare = 2;
constexpr uint32_t kOverlayRotate = 3;

struct Row {
    volatile uint32_t* words;
    uint32_t count;
    uint32_t operand;
};
