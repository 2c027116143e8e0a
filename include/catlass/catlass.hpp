// What every Block MMAD header needs: function qualifiers, the fractal's size, rounding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernel_operator.h"

#define CATLASS_DEVICE inline
#define CATLASS_HOST_DEVICE inline
#define CATLASS_GLOBAL

/// False, but only once `T` is known: for a static_assert in a template with no default case.
template <class... T>
inline constexpr bool DEPENDENT_FALSE = false;

template <class T, class U>
requires std::is_integral_v<T>
constexpr T CeilDiv(T value, U divisor) {
    const T step = static_cast<T>(divisor);
    return static_cast<T>(value / step + (value % step != 0 ? 1 : 0));
}

template <class T, class U>
constexpr T RoundUp(T value, U multiple) {
    return static_cast<T>(CeilDiv(value, multiple) * static_cast<T>(multiple));
}

template <class T, class U>
constexpr T RoundDown(T value, U multiple) {
    return static_cast<T>(value - value % static_cast<T>(multiple));
}

template <uint32_t DIVISOR, class T>
constexpr T CeilDiv(T value) {
    static_assert(DIVISOR != 0, "the divisor must not be 0");
    return CeilDiv(value, DIVISOR);
}

template <uint32_t MULTIPLE, class T>
constexpr T RoundUp(T value) {
    return static_cast<T>(CeilDiv<MULTIPLE>(value) * MULTIPLE);
}

template <uint32_t MULTIPLE, class T>
constexpr T RoundDown(T value) {
    static_assert(MULTIPLE != 0, "the multiple must not be 0");
    return RoundDown(value, MULTIPLE);
}

template <class T, class U>
constexpr std::common_type_t<T, U> Min(T a, U b) {
    const std::common_type_t<T, U> first = a;
    const std::common_type_t<T, U> second = b;
    return second < first ? second : first;
}

template <class T, class U>
constexpr std::common_type_t<T, U> Max(T a, U b) {
    const std::common_type_t<T, U> first = a;
    const std::common_type_t<T, U> second = b;
    return first < second ? second : first;
}

namespace Catlass {

inline constexpr uint32_t BYTE_PER_C0 = 32;
inline constexpr uint32_t BYTE_PER_BLK = 32;
inline constexpr uint32_t C0_NUM_PER_FRACTAL = 16;
inline constexpr uint32_t BYTE_PER_FRACTAL = BYTE_PER_C0 * C0_NUM_PER_FRACTAL;
/// The first stride that an instruction's 16-bit field cannot hold.
inline constexpr uint32_t STRIDE_LIMIT = 65536;

namespace detail {

using AscendC::detail::Site;

/// Elements in one 32-byte row of a fractal, and in a whole fractal.
template <class Element>
inline constexpr uint32_t C0 = 2 * BYTE_PER_C0 / AscendC::detail::bytes_of<Element>(2);
template <class Element>
inline constexpr uint32_t FRACTAL = C0<Element>* C0_NUM_PER_FRACTAL;

template <class Element>
AscendC::GlobalTensor<Element> GlobalView(GM_ADDR address) {
    AscendC::GlobalTensor<Element> view;
    view.SetGlobalBuffer(reinterpret_cast<Element*>(address));
    return view;
}

}  // namespace detail
}  // namespace Catlass
