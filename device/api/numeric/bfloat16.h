// bfloat16 values, as their bits.
#pragma once

#include <stdint.h>

inline constexpr uint16_t BFLOAT16_SIGN_MASK = 0x8000;
inline constexpr uint16_t BFLOAT16_MAGNITUDE_MASK = 0x7FFF;
inline constexpr uint16_t BFLOAT16_EXPONENT_MASK = 0x7F80;
inline constexpr uint16_t BFLOAT16_MANTISSA_MASK = 0x007F;
inline constexpr uint16_t POS_INF_BFLOAT16 = BFLOAT16_EXPONENT_MASK;
inline constexpr uint16_t NEG_INF_BFLOAT16 = BFLOAT16_SIGN_MASK | POS_INF_BFLOAT16;
inline constexpr uint16_t NAN_BFLOAT16 = BFLOAT16_MAGNITUDE_MASK;

struct FloatBits {
    constexpr explicit FloatBits(float value)
        : high16(__builtin_bit_cast(uint32_t, value) >> 16),
          low16(__builtin_bit_cast(uint32_t, value)) {}

    uint16_t high16;
    uint16_t low16;
};

constexpr float bf16_to_fp32(uint16_t bits) {
    return __builtin_bit_cast(float, uint32_t{bits} << 16);
}
constexpr uint16_t fp32_to_bf16_truncate(float value) { return FloatBits(value).high16; }
/// To nearest even.
constexpr uint16_t fp32_to_bf16(float value) {
    const FloatBits bits(value);
    return bits.high16 + (bits.low16 + bits.high16 % 2 > 0x8000 ? 1 : 0);
}

/// By sign and magnitude: +0 is above -0, and NaNs lie beyond the infinities.
constexpr bool bfloat16_greater(uint16_t first, uint16_t second) {
    const auto rank = [](uint16_t bits) {
        return bits < BFLOAT16_SIGN_MASK ? bits : 0x7FFF - bits;
    };
    return rank(first) > rank(second);
}
