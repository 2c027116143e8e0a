// Between floats and 8-bit integers that are kept as int32. The second tile holds the scale, and an
// init takes the zero point, as the bits of a float.
#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

#define SUNFLECK_QUANTISING(NAME, ID, INTEGERS_IN, INTEGERS_OUT)                \
    ALWI void NAME##_init(uint32_t zero_point) {                                \
        using namespace sunfleck::device;                                       \
        MATH((math_unit().vector_init(#NAME "_init")));                         \
        MATH((math_unit().set_vector_settings(zero_point, 0, kStepsOfAFace)));  \
    }                                                                           \
    ALWI void NAME(uint32_t first, uint32_t second, uint32_t out) {             \
        using namespace sunfleck::device;                                       \
        constexpr uint8_t kInt32 = integer_format(DataFormat::Int32);           \
        on_vector_unit({.name = #NAME,                                          \
                        .init = #NAME "_init",                                  \
                        .function = SUNFLECK_ROW(ID),                           \
                        .out = out,                                             \
                        .in = {first, second, kNotGiven},                       \
                        .integers_in = (INTEGERS_IN) ? kInt32 : uint8_t{0},     \
                        .integers_out = (INTEGERS_OUT) ? kInt32 : uint8_t{0}}); \
    }
SUNFLECK_QUANTISING(quant_tile, kQuantise, false, true)
SUNFLECK_QUANTISING(requant_tile, kRequantise, true, true)
SUNFLECK_QUANTISING(dequant_tile, kDequantise, true, false)
#undef SUNFLECK_QUANTISING

}  // namespace ckernel
