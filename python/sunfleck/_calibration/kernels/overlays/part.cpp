#include "komorebi/device/km_overlay.hpp"

// With its code, about 128 bytes.
const uint32_t kTable[24] = {1, 2, 3};

uint32_t km_overlay(km::Reader&, const uint32_t& index) { return kTable[index]; }
