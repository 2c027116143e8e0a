#pragma once

#include <stdint.h>

constexpr uint32_t mulsi3(uint32_t first, uint32_t second) { return first * second; }
template <uint32_t kDivisor>
constexpr uint32_t udivsi3_const_divisor(uint32_t number) {
    return number / kDivisor;
}
template <uint32_t kDivisor>
constexpr uint32_t umodsi3_const_divisor(uint32_t number) {
    return number % kDivisor;
}
