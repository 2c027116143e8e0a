// float32 values, as their bits.
#pragma once

#include <stdint.h>

inline constexpr uint32_t FLOAT32_SIGN_MASK = 0x8000'0000;
inline constexpr uint32_t FLOAT32_MAGNITUDE_MASK = 0x7FFF'FFFF;
inline constexpr uint32_t FLOAT32_EXPONENT_MASK = 0x7F80'0000;
inline constexpr uint32_t FLOAT32_MANTISSA_MASK = 0x007F'FFFF;
inline constexpr uint32_t POS_INF_FLOAT32 = FLOAT32_EXPONENT_MASK;
inline constexpr uint32_t NEG_INF_FLOAT32 = FLOAT32_SIGN_MASK | POS_INF_FLOAT32;
inline constexpr uint32_t NAN_FLOAT32 = FLOAT32_MAGNITUDE_MASK;

constexpr bool float32_greater(uint32_t first, uint32_t second) {
    return __builtin_bit_cast(float, first) > __builtin_bit_cast(float, second);
}
