#pragma once

#include <stdint.h>

constexpr bool is_power_of_2(uint32_t number) { return __builtin_popcount(number) == 1; }
constexpr uint32_t align(uint32_t address, uint32_t step) {
    return (address + step - 1) / step * step;
}
constexpr uint32_t align_power_of_2(uint32_t address, uint32_t step) {
    return (address + step - 1) & -step;
}
