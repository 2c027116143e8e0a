// Every call of the vector unit. The vendor spreads them over many headers, and moves them between
// releases, so each of those headers gives all of this one.
//
// NAME_tile(dst, ...) works on Dst in place, after NAME_tile_init(). A float parameter is the bit
// pattern of a float32. Template flags are accepted; a first `true` asks for the approximate
// version, which takes less card time and here gives the same values.
#pragma once

#include "api/compute/common.h"
#include "sunfleck_device/compute_vector_table.h"

namespace sunfleck::device {

/// The faces that a VectorMode covers. Older kernels pass it as an int.
struct Faces {
    constexpr Faces(int mode) : bits(mode == 0 ? 0x1 : mode == 1 ? 0x3 : mode == 2 ? 0x5 : 0xF) {}
    constexpr Faces(VectorMode mode) : Faces(static_cast<int>(mode)) {}

    uint8_t bits;
};

constexpr bool first_flag(bool otherwise) { return otherwise; }
template <class... Rest>
constexpr bool first_flag(bool /*otherwise*/, bool flag, Rest... /*rest*/) {
    return flag;
}
template <class Other, class... Rest>
constexpr bool first_flag(bool otherwise, Other /*not_a_flag*/, Rest... rest) {
    return first_flag(otherwise, rest...);
}

/// The faces that the first template argument names, if it is a mode and not a flag.
constexpr uint8_t leading_faces() { return Faces(VectorMode::RC).bits; }
template <class First, class... Rest>
constexpr uint8_t leading_faces(First first, Rest... /*rest*/) {
    return __is_same(First, bool) ? leading_faces() : Faces(first).bits;
}

/// What VectorRequest wants to know of a format.
template <class Format>
constexpr uint8_t integer_format(Format format) {
    return static_cast<uint32_t>(format) >= 8 ? static_cast<uint8_t>(format) : 0;
}

constexpr bool is_modelled_format(uint32_t format) {
    return format <= 1 || (format >= 5 && format <= 9) || format == 24 || format == 30;
}

/// Older releases take power_tile's exponent as a whole number. As a float it would be a denormal.
constexpr uint32_t exponent_bits(uint32_t exponent) {
    return exponent < 0x800000 ? __builtin_bit_cast(uint32_t, static_cast<float>(exponent))
                               : exponent;
}

/// Hidden, or g++ would load its address from a table, which takes card time.
template <VectorFunction kFunction>
[[gnu::visibility("hidden")]] inline constexpr VectorFunction kStored = kFunction;

ALWI void on_vector_unit(const VectorRequest& request) { MATH((math_unit().vector(request))); }

}  // namespace sunfleck::device

namespace ckernel {

/// What VectorRequest wants, from the id of a row of compute_vector_table.h.
#define SUNFLECK_ROW(ID) &kStored<VectorFunction::ID>

#define SUNFLECK_INIT(INIT)                                       \
    template <auto...>                                            \
    ALWI void INIT() {                                            \
        MATH((sunfleck::device::math_unit().vector_init(#INIT))); \
    }

/// FUNCTION(Dst[dst], PARAMETER); the variable arguments declare what PARAMETER needs.
#define SUNFLECK_IN_PLACE(CALL, INIT, FUNCTION, PARAMETER, APPROXIMATE, ...) \
    template <auto... kFlags>                                                \
    ALWI void CALL(uint32_t dst, __VA_ARGS__) {                              \
        using namespace sunfleck::device;                                    \
        on_vector_unit({#CALL,                                               \
                        #INIT,                                               \
                        SUNFLECK_ROW(FUNCTION),                              \
                        dst,                                                 \
                        {dst, kNotGiven, kNotGiven},                         \
                        PARAMETER,                                           \
                        faces.bits,                                          \
                        first_flag(APPROXIMATE, kFlags...)});                \
    }
#define SUNFLECK_FACES sunfleck::device::Faces faces = VectorMode::RC

// NAME_tile(dst)
#define SUNFLECK_UNARY_OF(NAME, INIT, FUNCTION) \
    SUNFLECK_IN_PLACE(NAME##_tile, INIT, FUNCTION, 0, APPROX, SUNFLECK_FACES)
#define SUNFLECK_UNARY(NAME, FUNCTION) \
    SUNFLECK_INIT(NAME##_tile_init) SUNFLECK_UNARY_OF(NAME, NAME##_tile_init, FUNCTION)

// NAME_tile(dst, value)
#define SUNFLECK_WITH_VALUE_OF(NAME, INIT, FUNCTION) \
    SUNFLECK_IN_PLACE(NAME##_tile, INIT, FUNCTION, value, APPROX, uint32_t value, SUNFLECK_FACES)
#define SUNFLECK_WITH_VALUE(NAME, FUNCTION) \
    SUNFLECK_INIT(NAME##_tile_init) SUNFLECK_WITH_VALUE_OF(NAME, NAME##_tile_init, FUNCTION)

// NAME_tile(first, second, out)
#define SUNFLECK_ON_TWO(NAME, FUNCTION, INTEGERS, ...)                                     \
    SUNFLECK_INIT(NAME##_tile_init)                                                        \
    template <__VA_ARGS__>                                                                 \
    ALWI void NAME##_tile(uint32_t first, uint32_t second, uint32_t out, SUNFLECK_FACES) { \
        using namespace sunfleck::device;                                                  \
        on_vector_unit({#NAME "_tile",                                                     \
                        #NAME "_tile_init",                                                \
                        SUNFLECK_ROW(FUNCTION),                                            \
                        out,                                                               \
                        {first, second, kNotGiven},                                        \
                        0,                                                                 \
                        faces.bits,                                                        \
                        false,                                                             \
                        INTEGERS,                                                          \
                        INTEGERS});                                                        \
    }
#define SUNFLECK_BINARY(NAME, FUNCTION) SUNFLECK_ON_TWO(NAME, FUNCTION, 0, auto...)
#define SUNFLECK_INTEGER(NAME, FUNCTION) \
    SUNFLECK_ON_TWO(NAME, FUNCTION, integer_format(kFormat), DataFormat kFormat = DataFormat::Int32)

// OPz_tile(dst) compares with zero and unary_OP_tile(dst, value) with a value. Both give 1 or 0.
#define SUNFLECK_COMPARISON(OP, FUNCTION) \
    SUNFLECK_UNARY(OP##z, FUNCTION) SUNFLECK_WITH_VALUE(unary_##OP, FUNCTION)

// clang-format off
SUNFLECK_UNARY(abs, kAbs) SUNFLECK_UNARY(sign, kSign) SUNFLECK_UNARY(negative, kNegative)
SUNFLECK_UNARY(square, kSquare)
SUNFLECK_UNARY(recip, kRecip) SUNFLECK_UNARY(sqrt, kSqrt) SUNFLECK_UNARY(rsqrt, kRsqrt)
SUNFLECK_UNARY(exp2, kExp2) SUNFLECK_UNARY(expm1, kExpm1)
SUNFLECK_UNARY(log, kLog) SUNFLECK_UNARY(log1p, kLog1p)
SUNFLECK_UNARY(tanh, kTanh) SUNFLECK_UNARY(silu, kSilu)
SUNFLECK_UNARY(erf, kErf) SUNFLECK_UNARY(erfc, kErfc)
SUNFLECK_UNARY(sin, kSin) SUNFLECK_UNARY(cos, kCos) SUNFLECK_UNARY(tan, kTan)
SUNFLECK_UNARY(asin, kAsin) SUNFLECK_UNARY(acos, kAcos) SUNFLECK_UNARY(atan, kAtan)

SUNFLECK_INIT(gelu_tile_init)
SUNFLECK_IN_PLACE(gelu_tile, gelu_tile_init, kGelu, 0, true, SUNFLECK_FACES)

// e^(x * scale), where the scale is the bits of a bfloat16.
SUNFLECK_INIT(exp_tile_init)
SUNFLECK_IN_PLACE(exp_tile, exp_tile_init, kExp, uint32_t{scale} << 16, false, SUNFLECK_FACES,
                  uint16_t scale = 0x3F80)

SUNFLECK_INIT(power_tile_init)
SUNFLECK_IN_PLACE(power_tile, power_tile_init, kPower, exponent_bits(exponent), APPROX,
                  uint32_t exponent, SUNFLECK_FACES)

SUNFLECK_UNARY(relu, kMax)
SUNFLECK_WITH_VALUE(relu_min, kMax)
SUNFLECK_WITH_VALUE(relu_max, kReluMax)
SUNFLECK_WITH_VALUE(leaky_relu, kLeakyRelu)

SUNFLECK_INIT(rounding_op_tile_init)
SUNFLECK_UNARY_OF(floor, rounding_op_tile_init, kFloor)
SUNFLECK_UNARY_OF(ceil, rounding_op_tile_init, kCeil)
SUNFLECK_UNARY_OF(trunc, rounding_op_tile_init, kTrunc)

SUNFLECK_COMPARISON(eq, kEq) SUNFLECK_COMPARISON(ne, kNe) SUNFLECK_COMPARISON(lt, kLt)
SUNFLECK_COMPARISON(le, kLe) SUNFLECK_COMPARISON(gt, kGt) SUNFLECK_COMPARISON(ge, kGe)

SUNFLECK_INIT(binop_with_scalar_tile_init)
SUNFLECK_WITH_VALUE_OF(add_unary, binop_with_scalar_tile_init, kAdd)
SUNFLECK_WITH_VALUE_OF(sub_unary, binop_with_scalar_tile_init, kSub)
SUNFLECK_WITH_VALUE_OF(rsub_unary, binop_with_scalar_tile_init, kRsub)
SUNFLECK_WITH_VALUE_OF(mul_unary, binop_with_scalar_tile_init, kScale)
SUNFLECK_WITH_VALUE_OF(div_unary, binop_with_scalar_tile_init, kDiv)

SUNFLECK_BINARY(add_binary, kAdd) SUNFLECK_BINARY(sub_binary, kSub)
SUNFLECK_BINARY(rsub_binary, kRsub) SUNFLECK_BINARY(mul_binary, kMul)
SUNFLECK_BINARY(div_binary, kDiv) SUNFLECK_BINARY(power_binary, kPower)
SUNFLECK_BINARY(eq_binary, kEq)
SUNFLECK_BINARY(binary_max, kMax) SUNFLECK_BINARY(binary_min, kMin)
SUNFLECK_INTEGER(add_int, kAddInt) SUNFLECK_INTEGER(mul_int, kMulInt)

SUNFLECK_INIT(fill_tile_init) SUNFLECK_INIT(where_tile_init) SUNFLECK_INIT(typecast_tile_init)
SUNFLECK_INIT(sigmoid_tile_init)
    // clang-format on

    template <auto... kFlags>
    ALWI void sigmoid_tile(uint32_t dst, SUNFLECK_FACES) {
    using namespace sunfleck::device;
    on_vector_unit({"sigmoid_tile",
                    "sigmoid_tile_init",
                    SUNFLECK_ROW(kSigmoid),
                    dst,
                    {dst, kNotGiven, kNotGiven},
                    0,
                    static_cast<uint8_t>(faces.bits & leading_faces(kFlags...)),
                    first_flag(APPROX, kFlags...)});
}

ALWI void fill_tile_bitcast(uint32_t dst, uint32_t bits) {
    using namespace sunfleck::device;
    on_vector_unit({.name = "fill_tile",
                    .init = "fill_tile_init",
                    .function = SUNFLECK_ROW(kFill),
                    .out = dst,
                    .parameter = bits});
}

ALWI void fill_tile(uint32_t dst, float value) {
    fill_tile_bitcast(dst, __builtin_bit_cast(uint32_t, value));
}

template <DataFormat kFormat = DST_ACCUM_MODE ? DataFormat::Int32 : DataFormat::UInt16>
ALWI void fill_tile_int(uint32_t dst, uint32_t value) {
    using namespace sunfleck::device;
    on_vector_unit({.name = "fill_tile_int",
                    .init = "fill_tile_init",
                    .function = SUNFLECK_ROW(kFill),
                    .out = dst,
                    .parameter = value,
                    .integers_out = integer_format(kFormat)});
}

/// Dst[out] = Dst[condition] is not zero ? Dst[if_true] : Dst[if_false]
template <DataFormat kFormat = DataFormat::Float16_b>
ALWI void where_tile(uint32_t condition, uint32_t if_true, uint32_t if_false, uint32_t out) {
    using namespace sunfleck::device;
    constexpr uint8_t kIntegers = integer_format(kFormat);
    on_vector_unit({"where_tile",
                    "where_tile_init",
                    kIntegers != 0 ? SUNFLECK_ROW(kWhereInt) : SUNFLECK_ROW(kWhere),
                    out,
                    {condition, if_true, if_false},
                    0,
                    0xF,
                    false,
                    kIntegers,
                    kIntegers});
}

/// The formats are values of DataFormat. Floats become integers by truncation, and saturate.
template <auto kFrom, auto kTo>
ALWI void typecast_tile(uint32_t dst) {
    using namespace sunfleck::device;
    constexpr auto kIn = static_cast<uint32_t>(kFrom);
    constexpr auto kOut = static_cast<uint32_t>(kTo);
    static_assert(is_modelled_format(kIn) && is_modelled_format(kOut),
                  "typecast_tile: Sunfleck does not model that DataFormat");
    on_vector_unit({"typecast_tile",
                    "typecast_tile_init",
                    SUNFLECK_ROW(kTypecast),
                    dst,
                    {dst, kNotGiven, kNotGiven},
                    kIn << 8 | kOut,
                    0xF,
                    false,
                    integer_format(kIn),
                    integer_format(kOut)});
}

#undef SUNFLECK_COMPARISON
#undef SUNFLECK_INTEGER
#undef SUNFLECK_BINARY
#undef SUNFLECK_ON_TWO
#undef SUNFLECK_WITH_VALUE
#undef SUNFLECK_WITH_VALUE_OF
#undef SUNFLECK_UNARY
#undef SUNFLECK_UNARY_OF
#undef SUNFLECK_FACES
#undef SUNFLECK_IN_PLACE
#undef SUNFLECK_INIT
#undef SUNFLECK_ROW

}  // namespace ckernel
