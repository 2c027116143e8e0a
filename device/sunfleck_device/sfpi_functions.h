// sfpi::'s functions: fields of floats, conversions, extremes, look-up tables and moves across
// lanes.
#pragma once

#include <utility>

#include "sunfleck_device/sfpi_values.h"

namespace sfpi {

enum class ExponentMode { Unbiased, Biased, Debias = Unbiased, NoDebias = Biased };
enum class MantissaMode { WithUnitBit, FractionOnly, ImplicitOne = WithUnitBit };
enum class LZMode { All, IgnoreSign = 4 };
enum class ShiftMode { Logical, Arithmetic };
enum class FractionalHalf { Low, High };
enum class RecipMode { All, IfNegative };
enum class RoundMode {
    NearestAway,
    NearestStochastic,
    Zero,
    Nearest = NearestAway,
    NearestEven = Nearest,
    Stochastic = NearestStochastic
};
enum class LutSign { Update, Retain = 4 };

namespace impl_ {

/// The variable's type for an operand: vFloat for a place in Dst.
template <class T>
using Plain = Common<T, T>;

/// For instructions that use registers by their numbers. Returns all eight as they end up.
struct Eight {
    template <class... Values>
    sfpi_inline Eight(uint32_t word, const Values&... values) : registers{values.get()...} {
        vector_unit().on_eight(word, &registers[0].vector);
    }

    sfpu_t registers[8];
};

}  // namespace impl_

// Fields.

sfpi_inline vInt exexp(const vFloat& x, ExponentMode mode = ExponentMode::Unbiased) {
    return impl_::run<vInt>(TT_OP_SFPEXEXP(0, 0, 0, mode), x);
}
sfpi_inline vMag exman(const vFloat& x, MantissaMode mode = MantissaMode::FractionOnly) {
    return impl_::run<vMag>(TT_OP_SFPEXMAN(0, 0, 0, mode), x);
}
sfpi_inline vUInt exsgn(const impl_::vVal& x) { return as<vUInt>(x) >> 31; }
sfpi_inline vInt exexp_nodebias(const vFloat& x) { return exexp(x, ExponentMode::Biased); }
sfpi_inline vInt exman8(const vFloat& x) { return exman(x, MantissaMode::WithUnitBit); }
sfpi_inline vInt exman9(const vFloat& x) { return exman(x); }

sfpi_inline vFloat setexp(const vFloat& x, int exponent) {
    return impl_::run<vFloat>(TT_OP_SFPSETEXP(exponent & 0xFF, 0, 0, 1), x);
}
sfpi_inline vFloat setexp(const vFloat& x, const vInt& exponent) {
    return impl_::run<vFloat>(TT_OP_SFPSETEXP(0, 1, 0, 0), exponent, x);
}
sfpi_inline vFloat copyexp(const vFloat& x, const vFloat& from) {
    return impl_::run<vFloat>(TT_OP_SFPSETEXP(0, 1, 0, 2), from, x);
}
sfpi_inline vFloat addexp(const vFloat& x, int amount) {
    return impl_::run<vFloat>(TT_OP_SFPDIVP2(amount & 0xFFF, 0, 0, 1), x);
}
sfpi_inline vFloat copyman(const vFloat& x, const impl_::vVal& from) {
    return impl_::run<vFloat>(TT_OP_SFPSETMAN(0, 1, 0, 0), from, x);
}
template <class T>
sfpi_inline vFloat setman(const vFloat& x, const T& fraction) {
    return copyman(x, impl_::operand<vUInt>(fraction));
}

template <class T, class Sign>
sfpi_inline auto copysgn(const T& x, const Sign& from) {
    using Type = std::conditional_t<impl_::Floats<T, T>, vFloat, vSMag>;
    return impl_::run<Type>(TT_OP_SFPSETSGN(0, 1, 0, 0), impl_::operand<vFloat>(from),
                            impl_::operand<impl_::Plain<T>>(x));
}
/// From the low bit of a number, or the sign of a variable.
template <class T, class Sign>
sfpi_inline auto setsgn(const T& x, const Sign& sign) {
    using Type = std::conditional_t<std::is_same_v<impl_::Plain<T>, vUInt>, vSMag, impl_::Plain<T>>;
    if constexpr (impl_::Scalar<Sign>) {
        return impl_::run<Type>(TT_OP_SFPSETSGN(sign & 1, 0, 0, 1), impl_::operand<Type>(x));
    } else {
        return as<Type>(copysgn(x, sign));
    }
}
/// From the low bit of a variable.
template <class T>
sfpi_inline auto setsgn2(const T& x, const impl_::vVal& sign) {
    return copysgn(x, as<vUInt>(sign) << 31);
}

template <class T>
requires impl_::Operands<T, T> sfpi_inline auto abs(const T& x) {
    if constexpr (std::is_base_of_v<vSMag, T>) {
        return as<vMag>(setsgn(x, 0));
    } else {
        constexpr bool kIsFloat = impl_::Floats<T, T>;
        return impl_::run<std::conditional_t<kIsFloat, vFloat, vMag>>(
            TT_OP_SFPABS(0, 0, 0, kIsFloat), impl_::operand<impl_::Plain<T>>(x));
    }
}

sfpi_inline vBool is_finite(const vFloat& x) { return exexp_nodebias(x) != 255; }
sfpi_inline vBool is_nan(const vFloat& x) { return !is_finite(x) && exman(x) != 0; }
sfpi_inline vBool is_inf(const vFloat& x) { return !is_finite(x) && exman(x) == 0; }
sfpi_inline vBool is_zero(const vFloat& x) { return setsgn(x, 0) == 0.0F; }
sfpi_inline vBool is_normal(const vFloat& x) { return is_finite(x) && exexp_nodebias(x) != 0; }
sfpi_inline vBool is_subnormal(const vFloat& x) { return exexp_nodebias(x) == 0 && exman(x) != 0; }
sfpi_inline vBool is_neg(const vFloat& x) { return x < 0.0F; }
sfpi_inline vBool is_pos(const vFloat& x) { return !is_neg(x); }

// Arithmetic.

sfpi_inline vMag lz(const impl_::vVal& x, LZMode mode = LZMode::All) {
    return impl_::run<vMag>(TT_OP_SFPLZ(0, 0, 0, mode), x);
}

template <class T, class Amount>
sfpi_inline auto shft(const T& x, const Amount& amount,
                      ShiftMode mode = std::is_same_v<T, vInt> ? ShiftMode::Arithmetic
                                                               : ShiftMode::Logical) {
    return impl_::shift<impl_::Plain<T>>(impl_::operand<impl_::Plain<T>>(x), amount,
                                         mode == ShiftMode::Arithmetic);
}

/// Of the two low 23 bits.
sfpi_inline vMag fractional_mul(const impl_::vVal& x, const impl_::vVal& y,
                                FractionalHalf half = FractionalHalf::Low) {
    return impl_::run<vMag>(TT_OP_SFPMUL24(0, 1, impl_::kZero, 0, half), x, y);
}
sfpi_inline vFloat approx_recip(const vFloat& x, RecipMode mode = RecipMode::All) {
    return impl_::run<vFloat>(TT_OP_SFPARECIP(0, 0, 0, mode), x);
}
sfpi_inline vInt rand() { return vInt(impl_::vVal::Result{TT_OP_SFPMOV(0, 9, 0, 8)}); }

template <class First, class... Rest>
sfpi_inline vFloat polynomial(const vFloat& x, const First& constant, const Rest&... higher) {
    if constexpr (sizeof...(Rest) == 0) {
        return constant;
    } else {
        return polynomial(x, higher...) * x + constant;
    }
}

// Extremes, by sign and magnitude.

template <class A, class B>
requires impl_::Operands<A, B> sfpi_inline auto min_max(const A& a, const B& b) {
    using Type = impl_::Common<A, B>;
    std::pair<Type, Type> both{Type(impl_::operand<Type>(a).get()),
                               Type(impl_::operand<Type>(b).get())};
    if constexpr (impl_::Integers<A, B> && !std::is_same_v<Type, vSMag>) {
        v_if(both.second < both.first) {
            const Type larger = both.first;
            both.first = both.second;
            both.second = larger;
        }
        v_endif;
        return both;
    } else {
        const impl_::Eight sorted(TT_OP_SFPSWAP(0, 1, 0, 1), both.first, both.second);
        return std::pair<Type, Type>{Type(sorted.registers[0]), Type(sorted.registers[1])};
    }
}
template <class A, class B>
requires impl_::Operands<A, B> sfpi_inline auto min(const A& a, const B& b) {
    return min_max(a, b).first;
}
template <class A, class B>
requires impl_::Operands<A, B> sfpi_inline auto max(const A& a, const B& b) {
    return min_max(a, b).second;
}
template <class T, class Low, class High>
requires impl_::Operands<T, Low> sfpi_inline auto clamp(const T& x, const Low& low,
                                                        const High& high) {
    return sfpi::min(sfpi::max(x, low), high);
}
sfpi_inline vFloat symmetric_clamp(const vFloat& x, float bound) {
    return copysgn(min(abs(x), bound), x);
}

template <impl_::Variable T>
sfpi_inline void vec_min_max(T& low, T& high) {
    const auto both = min_max(as<vSMag>(low), as<vSMag>(high));
    low = as<T>(both.first);
    high = as<T>(both.second);
}
template <impl_::Variable T>
sfpi_inline void vec_swap(T& first, T& second) {
    const impl_::Eight swapped(TT_OP_SFPSWAP(0, 1, 0, 0), first, second);
    first = T(swapped.registers[0]);
    second = T(swapped.registers[1]);
}

// Conversions.

template <impl_::Variable To, class From>
sfpi_inline To convert(const From& given, RoundMode rounding = RoundMode::NearestStochastic) {
    using impl_::run;
    const auto& x = impl_::operand<impl_::Plain<From>>(given);
    constexpr bool kWantsFloat = std::is_base_of_v<vFloat, To>;
    if constexpr (std::is_same_v<To, From> ||
                  (std::is_same_v<To, vFloat> && impl_::Floats<From, From>)) {
        return as<To>(x);
    } else if constexpr (impl_::Floats<From, From>) {
        constexpr int kMode = std::is_same_v<To, vFloat16a>   ? 0
                              : std::is_same_v<To, vFloat16b> ? 1
                              : std::is_same_v<To, vUInt8>    ? 2
                              : std::is_same_v<To, vSMag8>    ? 3
                              : std::is_same_v<To, vUInt16>   ? 6
                              : std::is_same_v<To, vSMag16>   ? 7
                                                              : -1;
        static_assert(kMode >= 0,
                      "a vFloat converts to a 16-bit float, or to an 8-bit or 16-bit integer");
        return run<To>(TT_OP_SFP_STOCH_RND(rounding, 0, 0, 0, 0, kMode), x);
    } else if constexpr (std::is_same_v<impl_::Plain<From>, vInt>) {
        return convert<To>(run<vSMag>(TT_OP_SFPCAST(0, 0, 3), x), rounding);
    } else if constexpr (kWantsFloat) {
        return convert<To>(run<vFloat>(TT_OP_SFPCAST(0, 0, rounding), x), rounding);
    } else if constexpr (std::is_base_of_v<vSMag, From> && std::is_same_v<To, vInt>) {
        const vInt sign = as<vInt>(x) >> 31;
        return (as<vInt>(abs(x)) ^ sign) - sign;
    } else {
        return as<To>(x);
    }
}

#define SUNFLECK_OLDER_CONVERSION(NAME, Result, To, From)                        \
    sfpi_inline Result NAME(const impl_::vVal& x,                                \
                            RoundMode rounding = RoundMode::NearestStochastic) { \
        return as<Result>(convert<To>(as<From>(x), rounding));                   \
    }                                                                            \
    sfpi_inline Result NAME(const impl_::vVal& x, int rounding) {                \
        return NAME(x, RoundMode{rounding});                                     \
    }
SUNFLECK_OLDER_CONVERSION(int32_to_float, vFloat, vFloat, vSMag)
SUNFLECK_OLDER_CONVERSION(float_to_fp16a, vFloat, vFloat16a, vFloat)
SUNFLECK_OLDER_CONVERSION(float_to_fp16b, vFloat, vFloat16b, vFloat)
SUNFLECK_OLDER_CONVERSION(float_to_uint8, vUInt, vUInt8, vFloat)
SUNFLECK_OLDER_CONVERSION(float_to_int8, vInt, vSMag8, vFloat)
SUNFLECK_OLDER_CONVERSION(float_to_uint16, vUInt, vUInt16, vFloat)
SUNFLECK_OLDER_CONVERSION(float_to_int16, vInt, vSMag16, vFloat)
#undef SUNFLECK_OLDER_CONVERSION

// Look-up tables: a line for each range of the magnitude.

namespace impl_ {

/// To nearest, with that many bits of fraction. The exponent keeps a float32's bias.
constexpr uint32_t rounded_magnitude(float value, int bits) {
    return ((float_as_uint(value) & 0x7FFF'FFFF) + (1U << (22 - bits))) >> (23 - bits);
}
constexpr uint32_t entry_of_8_bits(float value) {
    const uint32_t magnitude = rounded_magnitude(value, 4);
    return magnitude >> 4 < 120
               ? 0xFF
               : float_as_uint(value) >> 31 << 7 | (127 - (magnitude >> 4)) << 4 | magnitude % 16;
}
constexpr uint32_t entry_of_16_bits(float value) {
    const uint32_t magnitude = rounded_magnitude(value, 10);
    return magnitude >> 10 < 112 ? 0x7C00
                                 : float_as_uint(value) >> 31 << 15 | (magnitude - (112 << 10));
}

template <int kKind>
class Entries : public vVal {
public:
    sfpi_inline explicit Entries(const sfpu_t& lanes) : vVal(lanes) {}
    sfpi_inline Entries(float first, float second)
        : vVal(Constant{kKind == 0 ? entry_of_8_bits(first) << 8 | entry_of_8_bits(second)
                                   : entry_of_16_bits(first) | entry_of_16_bits(second) << 16}) {}
};

}  // namespace impl_

/// A slope and an intercept; two slopes; two intercepts.
using vLut8si = impl_::Entries<0>;
using vLut16ss = impl_::Entries<1>;
using vLut16ii = impl_::Entries<2>;

sfpi_inline vFloat lut(const vFloat& x, const impl_::vVal& low, const impl_::vVal& middle,
                       const impl_::vVal& high, LutSign sign = LutSign::Retain) {
    return impl_::Eight(TT_OP_SFPLUT(3, sign, 0), low, middle, high, x).registers[3];
}
sfpi_inline vFloat lut(const vFloat& x, const vLut16ss& slopes0, const vLut16ii& intercepts0,
                       const vLut16ss& slopes1, const vLut16ii& intercepts1,
                       const vLut16ss& slopes2, const vLut16ii& intercepts2,
                       LutSign sign = LutSign::Retain) {
    return impl_::Eight(TT_OP_SFPLUTFP32(3, 2 + static_cast<int>(sign)), slopes0, slopes1, slopes2,
                        x, intercepts0, intercepts1, intercepts2)
        .registers[3];
}

// Across lanes, which are four rows of eight.

template <impl_::Variable T>
sfpi_inline void subvec_transp(T& a, T& b, T& c, T& d) {
    const impl_::Eight moved(TT_OP_SFPTRANSP(0, 0, 0, 0), a, b, c, d);
    a = T(moved.registers[0]);
    b = T(moved.registers[1]);
    c = T(moved.registers[2]);
    d = T(moved.registers[3]);
}
sfpi_inline impl_::sfpu_t subvec_shflror1(const impl_::vVal& x) {
    return impl_::run<vInt>(TT_OP_SFPSHFT2(0, 0, 0, 3), x).get();
}
sfpi_inline impl_::sfpu_t subvec_shflshr1(const impl_::vVal& x) {
    return impl_::run<vInt>(TT_OP_SFPSHFT2(0, 0, 0, 4), x).get();
}

}  // namespace sfpi

// The two builtins of the vendor's compiler that its functions call directly.
sfpi_inline sfpi::impl_::sfpu_t __builtin_rvtt_sfpmad(const sfpi::impl_::vVal& a,
                                                      const sfpi::impl_::vVal& b,
                                                      const sfpi::impl_::vVal& c, uint32_t mode) {
    return sfpi::vFloat(sfpi::vFloat::Result{TT_OP_SFPMAD(0, 1, 2, 0, mode), &a, &b, &c}).get();
}
sfpi_inline sfpi::impl_::sfpu_t __builtin_rvtt_sfpgt(const sfpi::impl_::vVal& a,
                                                     const sfpi::impl_::vVal& b, uint32_t mode) {
    return sfpi::impl_::run<sfpi::vInt>(TT_OP_SFPGT(0, 1, 0, mode), a, b).get();
}
