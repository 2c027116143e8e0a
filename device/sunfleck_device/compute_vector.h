// The calls of the vector unit that older releases of tt-metal have too. Those moved between
// headers and changed their template arguments, so each header of the unit gives all of this one,
// and a call here takes the flags of any release.
//
// NAME_tile(dst, ...) works on Dst in place, after NAME_tile_init(). A first `true` asks for the
// approximate version, which takes less card time and here gives the same values.
#pragma once

#include "sunfleck_device/vector_call.h"
#include "sunfleck_device/vector_flags.h"

namespace sunfleck::device {

constexpr bool is_modelled_format(uint32_t format) {
    return format <= 1 || (format >= 5 && format <= 9) || format == 24 || format == 30;
}

/// Older releases take power_tile's exponent as a whole number. As a float it would be a denormal.
constexpr uint32_t exponent_bits(uint32_t exponent) {
    return exponent < 0x800000 ? __builtin_bit_cast(uint32_t, static_cast<float>(exponent))
                               : exponent;
}

/// Never defined: the compiler's error names this function.
void this_call_takes_the_bits_of_a_float_so_use_bit_cast();

/// A parameter for the bits of a float. A float itself, which would be cut to a whole number, does
/// not compile unless it is the constant 0.
template <class Word>
struct FloatBits {
    template <class Integer>
    requires requires(Integer given) { static_cast<Word>(given); }
    __attribute__((always_inline)) constexpr FloatBits(Integer given)
        : word(static_cast<Word>(given)) {}
    consteval FloatBits(float given) : FloatBits(static_cast<double>(given)) {}
    consteval FloatBits(double given) {
        if (given != 0) {
            this_call_takes_the_bits_of_a_float_so_use_bit_cast();
        }
    }

    Word word = 0;
};

}  // namespace sunfleck::device

namespace ckernel {

/// For a function whose two versions need different set-ups. Without `IS_KNOWN`, its flag is not
/// compared with the call's.
#define SUNFLECK_INIT_OF_VERSION(INIT, APPROXIMATE, IS_KNOWN)                                   \
    template <auto... kFlags>                                                                   \
    ALWI void INIT() {                                                                          \
        using namespace sunfleck::device;                                                       \
        MATH((math_unit().vector_init(!(IS_KNOWN)                              ? #INIT          \
                                      : is_approximate(APPROXIMATE, kFlags...) ? #INIT "<true>" \
                                                                               : #INIT          \
                                          "<false>")));                                         \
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
                        is_approximate(APPROXIMATE, kFlags...)});            \
    }
#define SUNFLECK_BITS sunfleck::device::FloatBits<uint32_t>
#define SUNFLECK_FACES sunfleck::device::Faces faces = VectorMode::RC

// NAME_tile(dst)
#define SUNFLECK_FLAGGED_OF(NAME, INIT, FUNCTION) \
    SUNFLECK_IN_PLACE(NAME##_tile, INIT, FUNCTION, 0, APPROX, SUNFLECK_FACES)
#define SUNFLECK_FLAGGED(NAME, FUNCTION) \
    SUNFLECK_INIT(NAME##_tile_init) SUNFLECK_FLAGGED_OF(NAME, NAME##_tile_init, FUNCTION)

// NAME_tile(dst, value)
#define SUNFLECK_WITH_VALUE_OF(NAME, INIT, FUNCTION)                                        \
    SUNFLECK_IN_PLACE(NAME##_tile, INIT, FUNCTION, value.word, APPROX, SUNFLECK_BITS value, \
                      SUNFLECK_FACES)
#define SUNFLECK_WITH_VALUE(NAME, FUNCTION) \
    SUNFLECK_INIT(NAME##_tile_init) SUNFLECK_WITH_VALUE_OF(NAME, NAME##_tile_init, FUNCTION)

// NAME_tile(first, second, out)
#define SUNFLECK_OF_TWO(NAME, FUNCTION, INTEGERS, ...)                                     \
    SUNFLECK_INIT(NAME##_tile_init)                                                        \
    template <__VA_ARGS__>                                                                 \
    ALWI void NAME##_tile(uint32_t first, uint32_t second, uint32_t out, SUNFLECK_FACES) { \
        using namespace sunfleck::device;                                                  \
        on_vector_unit({#NAME "_tile",                                                     \
                        #NAME "_tile_init",                                                \
                        FUNCTION,                                                          \
                        out,                                                               \
                        {first, second, kNotGiven},                                        \
                        0,                                                                 \
                        faces.bits,                                                        \
                        false,                                                             \
                        INTEGERS,                                                          \
                        INTEGERS});                                                        \
    }
#define SUNFLECK_OF_TWO_FLOATS(NAME, FUNCTION) \
    SUNFLECK_OF_TWO(NAME, SUNFLECK_ROW(FUNCTION), 0, auto...)
#define SUNFLECK_ROUNDED_ON_REQUEST(NAME, FUNCTION, ROUNDED)                                       \
    SUNFLECK_OF_TWO(NAME,                                                                          \
                    rounds_to_nearest(kFlags...) ? SUNFLECK_ROW(ROUNDED) : SUNFLECK_ROW(FUNCTION), \
                    0, auto... kFlags)
#define SUNFLECK_INTEGER(NAME, FUNCTION)                                   \
    SUNFLECK_OF_TWO(NAME, SUNFLECK_ROW(FUNCTION), integer_format(kFormat), \
                    DataFormat kFormat = DataFormat::Int32)

// OPz_tile(dst) compares with zero and unary_OP_tile(dst, value) with a value. Both give 1 or 0.
#define SUNFLECK_COMPARISON(OP, FUNCTION) \
    SUNFLECK_FLAGGED(OP##z, FUNCTION) SUNFLECK_WITH_VALUE(unary_##OP, FUNCTION)

// clang-format off
SUNFLECK_FLAGGED(abs, kAbs) SUNFLECK_FLAGGED(sign, kSign) SUNFLECK_FLAGGED(negative, kNegative)
SUNFLECK_FLAGGED(square, kSquare)
SUNFLECK_FLAGGED(recip, kRecip) SUNFLECK_FLAGGED(sqrt, kSqrt) SUNFLECK_FLAGGED(rsqrt, kRsqrt)
SUNFLECK_FLAGGED(exp2, kExp2) SUNFLECK_FLAGGED(expm1, kExpm1)
SUNFLECK_FLAGGED(log, kLog) SUNFLECK_FLAGGED(log1p, kLog1p)
SUNFLECK_INIT_OF_VERSION(tanh_tile_init, false, !APPROX)
SUNFLECK_FLAGGED_OF(tanh, tanh_tile_init, kTanh) SUNFLECK_FLAGGED(silu, kSilu)
SUNFLECK_FLAGGED(erf, kErf) SUNFLECK_FLAGGED(erfc, kErfc)
SUNFLECK_FLAGGED(sin, kSin) SUNFLECK_FLAGGED(cos, kCos) SUNFLECK_FLAGGED(tan, kTan)
SUNFLECK_FLAGGED(asin, kAsin) SUNFLECK_FLAGGED(acos, kAcos) SUNFLECK_FLAGGED(atan, kAtan)

SUNFLECK_INIT_OF_VERSION(gelu_tile_init, true, true)
SUNFLECK_IN_PLACE(gelu_tile, gelu_tile_init, kGelu, 0, true, SUNFLECK_FACES)

SUNFLECK_INIT(power_tile_init)
SUNFLECK_IN_PLACE(power_tile, power_tile_init, kPower, exponent_bits(exponent), APPROX,
                  uint32_t exponent, SUNFLECK_FACES)

SUNFLECK_FLAGGED(relu, kMax)
SUNFLECK_WITH_VALUE(relu_min, kMax)
SUNFLECK_WITH_VALUE(relu_max, kReluMax)
SUNFLECK_INIT(leaky_relu_tile_init)
SUNFLECK_IN_PLACE(leaky_relu_tile, leaky_relu_tile_init, kLeakyRelu, slope.word, false,
                  SUNFLECK_BITS slope = 0, SUNFLECK_FACES)

SUNFLECK_INIT(rounding_op_tile_init)
SUNFLECK_FLAGGED_OF(floor, rounding_op_tile_init, kFloor)
SUNFLECK_FLAGGED_OF(ceil, rounding_op_tile_init, kCeil)
SUNFLECK_FLAGGED_OF(trunc, rounding_op_tile_init, kTrunc)

SUNFLECK_COMPARISON(eq, kEq) SUNFLECK_COMPARISON(ne, kNe) SUNFLECK_COMPARISON(lt, kLt)
SUNFLECK_COMPARISON(le, kLe) SUNFLECK_COMPARISON(gt, kGt) SUNFLECK_COMPARISON(ge, kGe)

SUNFLECK_INIT(binop_with_scalar_tile_init)
SUNFLECK_WITH_VALUE_OF(add_unary, binop_with_scalar_tile_init, kAdd)
SUNFLECK_WITH_VALUE_OF(sub_unary, binop_with_scalar_tile_init, kSub)
SUNFLECK_WITH_VALUE_OF(rsub_unary, binop_with_scalar_tile_init, kRsubRounded)
SUNFLECK_WITH_VALUE_OF(mul_unary, binop_with_scalar_tile_init, kScale)
// As on the card, it multiplies: the value is the divisor's reciprocal.
SUNFLECK_WITH_VALUE_OF(div_unary, binop_with_scalar_tile_init, kScale)

SUNFLECK_ROUNDED_ON_REQUEST(add_binary, kAdd, kAddRounded)
SUNFLECK_ROUNDED_ON_REQUEST(sub_binary, kSub, kSubRounded)
SUNFLECK_ROUNDED_ON_REQUEST(rsub_binary, kRsub, kRsubRounded)
SUNFLECK_OF_TWO_FLOATS(mul_binary, kMul)
SUNFLECK_OF_TWO_FLOATS(div_binary, kDiv) SUNFLECK_OF_TWO_FLOATS(power_binary, kPower)
SUNFLECK_OF_TWO_FLOATS(eq_binary, kEq)
SUNFLECK_OF_TWO_FLOATS(binary_max, kMax) SUNFLECK_OF_TWO_FLOATS(binary_min, kMin)
SUNFLECK_INTEGER(add_int, kAddInt) SUNFLECK_INTEGER(mul_int, kMulInt)

SUNFLECK_INIT(fill_tile_init) SUNFLECK_INIT(where_tile_init) SUNFLECK_INIT(typecast_tile_init)
SUNFLECK_INIT_OF_VERSION(sigmoid_tile_init, false, !APPROX)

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
                    is_approximate(APPROX, kFlags...)});
}
// clang-format on

template <auto... kFlags>
ALWI void exp_tile_init() {
    MATH((sunfleck::device::init_exponential<kFlags...>("exp_tile_init<false>",
                                                        "exp_tile_init<true>")));
}

/// e^(x * scale), where the scale is the bits of a bfloat16: see ExponentialFlags.
template <auto... kFlags>
ALWI void exp_tile(uint32_t dst, SUNFLECK_FACES,
                   sunfleck::device::FloatBits<uint16_t> scale = 0x3F80) {
    using namespace sunfleck::device;
    MATH((exponential<kFlags...>("exp_tile", "exp_tile_init", SUNFLECK_ROW(kExp), dst, faces,
                                 scale.word)));
}

ALWI void fill_tile_bitcast(uint32_t dst, SUNFLECK_BITS bits) {
    using namespace sunfleck::device;
    on_vector_unit({.name = "fill_tile",
                    .init = "fill_tile_init",
                    .function = SUNFLECK_ROW(kFill),
                    .out = dst,
                    .parameter = bits.word});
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
#undef SUNFLECK_ROUNDED_ON_REQUEST
#undef SUNFLECK_OF_TWO_FLOATS
#undef SUNFLECK_OF_TWO
#undef SUNFLECK_WITH_VALUE
#undef SUNFLECK_WITH_VALUE_OF
#undef SUNFLECK_FLAGGED
#undef SUNFLECK_FLAGGED_OF
#undef SUNFLECK_BITS
#undef SUNFLECK_FACES
#undef SUNFLECK_IN_PLACE
#undef SUNFLECK_INIT_OF_VERSION

}  // namespace ckernel
