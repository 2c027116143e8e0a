// Both programs work on the rank's own page. Arguments: a0 source, a1 destination.
#pragma once

#include "komorebi/device/km_ask.hpp"
#include "komorebi/device/km_program.hpp"

constexpr uint32_t kHandlerApply = 1;
constexpr uint32_t kPageWords = 64;
