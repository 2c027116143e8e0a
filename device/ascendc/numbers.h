// The element types that C++ lacks. They convert to and from float, rounding to nearest even.
#pragma once

#include <cstdint>
#include <type_traits>

namespace sunfleck::ascend::detail {

/// A 16-bit IEEE-style number with `kExponentBits` of exponent.
template <int kExponentBits>
class Float16 {
public:
    Float16() = default;
    constexpr Float16(float value) : bits_(narrow(__builtin_bit_cast(uint32_t, value))) {}
    /// From `tensor(i)`.
    template <class Element,
              std::enable_if_t<std::is_same_v<typename Element::Stored, Float16>, int> = 0>
    Float16(const Element& element) : Float16(element.get()) {}
    constexpr operator float() const { return widen(bits_); }
    operator float() const volatile { return widen(bits_); }

    constexpr Float16& operator+=(float other) { return *this = *this + other; }
    constexpr Float16& operator-=(float other) { return *this = *this - other; }
    constexpr Float16& operator*=(float other) { return *this = *this * other; }
    constexpr Float16& operator/=(float other) { return *this = *this / other; }
    constexpr Float16& operator++() { return *this += 1; }
    constexpr Float16& operator--() { return *this -= 1; }
    constexpr Float16 operator++(int) {
        const Float16 old = *this;
        ++*this;
        return old;
    }
    constexpr Float16 operator--(int) {
        const Float16 old = *this;
        --*this;
        return old;
    }

private:
    static constexpr int kFractionBits = 15 - kExponentBits;
    static constexpr int kDroppedBits = 23 - kFractionBits;
    static constexpr int kRebias = 128 - (1 << (kExponentBits - 1));
    static constexpr uint32_t kInfinity = 0x7fffU >> kFractionBits << kFractionBits;

    static constexpr uint16_t narrow(uint32_t bits) {
        const uint32_t sign = bits >> 31 << 15;
        uint32_t magnitude = bits & 0x7fffffffU;
        if (magnitude > 0x7f800000U) {
            return static_cast<uint16_t>(sign | kInfinity | 1U << (kFractionBits - 1));
        }
        const int exponent = static_cast<int>(magnitude >> 23) - kRebias;
        int shift = kDroppedBits;
        if (exponent > 0 || kRebias == 0) {
            magnitude -= uint32_t{kRebias} << 23;
        } else {  // subnormal here, normal as a float
            magnitude = (magnitude & 0x7fffffU) | 0x800000U;
            shift = exponent < -12 ? 26 : shift + 1 - exponent;
        }
        const uint32_t odd = magnitude >> shift & 1;
        const uint32_t rounded = (magnitude + (1U << (shift - 1)) - 1 + odd) >> shift;
        return static_cast<uint16_t>(sign | (rounded < kInfinity ? rounded : kInfinity));
    }

    static constexpr float widen(uint32_t bits) {
        const uint32_t magnitude = bits & 0x7fffU;
        uint32_t wide = magnitude << kDroppedBits;
        if (magnitude >= kInfinity) {
            wide |= 0x7f800000U;
        } else if (magnitude >> kFractionBits != 0) {
            wide += uint32_t{kRebias} << 23;
        } else if (kRebias != 0) {
            wide = __builtin_bit_cast(uint32_t, static_cast<float>(magnitude) * 0x1p-24F);
        }
        return __builtin_bit_cast(float, wide | bits >> 15 << 31);
    }

    uint16_t bits_;
};

// Two of a type give that type, rounded; any others, a float. NOLINTBEGIN(*-macro-parentheses)
#define SUNFLECK_ASCEND_ROUNDED(symbol)                                                   \
    template <int kBits>                                                                  \
    constexpr Float16<kBits> operator symbol(Float16<kBits> left, Float16<kBits> right) { \
        return static_cast<float>(left) symbol static_cast<float>(right);                 \
    }
SUNFLECK_ASCEND_ROUNDED(+)
SUNFLECK_ASCEND_ROUNDED(-)
// Programs in plain C++ rely on an exact product, in sums that they check results against.
#ifdef SUNFLECK_ASCENDC_SIDE
SUNFLECK_ASCEND_ROUNDED(*)

template <int kBits>
constexpr Float16<kBits> operator-(Float16<kBits> value) {
    return -static_cast<float>(value);
}

/// As in CANN's `op::fp16_t`, an infinite divisor counts as 65,536. CATLASS's examples fill their
/// inputs with `half(rand()) / half(RAND_MAX)`, which would otherwise be NaN.
template <int kBits>
constexpr Float16<kBits> operator/(Float16<kBits> left, Float16<kBits> right) {
    const auto finite = [](float x) { return x > 65536 ? 65536 : x < -65536 ? -65536 : x; };
    return kBits == 5 && __builtin_isinf(static_cast<float>(right))
               ? finite(left) / finite(right)
               : static_cast<float>(left) / static_cast<float>(right);
}
#endif
#undef SUNFLECK_ASCEND_ROUNDED  // NOLINTEND(*-macro-parentheses)

using Half = Float16<5>;
using BFloat16 = Float16<8>;

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// Four bits in memory, the first of two elements in the low half of a byte.
struct int4b_t {
    int4b_t() = default;
    constexpr int4b_t(int value) : storage(static_cast<int8_t>(value)) {}

    int8_t storage;
};

}  // namespace AscendC
