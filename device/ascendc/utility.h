// Type traits and integer helpers that kernels expect beside the API.
#pragma once

#include <cstddef>
#include <type_traits>

#include "ascendc/enums.h"
#include "ascendc/numbers.h"

namespace AscendC {

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};

template <bool kCondition, class Then, class Else>
struct Conditional : std::conditional<kCondition, Then, Else> {};

template <class T, class... Choices>
constexpr bool SupportType() {
    return (std::is_same_v<T, Choices> || ...);
}

template <class T>
struct SizeOfBits {
    static constexpr size_t value =
        std::is_same_v<std::remove_cv_t<T>, int4b_t> ? 4 : 8 * sizeof(T);
};

/// 0 if `step` is.
constexpr int32_t CeilDivision(int32_t value, int32_t step) {
    return step == 0 ? 0 : (value + step - 1) / step;
}
constexpr uint32_t DivCeil(uint32_t value, uint32_t step) { return (value + step - 1) / step; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return DivCeil(value, step) * step; }
template <class T, class U>
constexpr auto Ceil(T value, U step) {
    return (value + step - 1) / step;
}

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

namespace Std {

using std::add_const;
using std::add_const_t;
using std::add_cv;
using std::add_cv_t;
using std::add_lvalue_reference;
using std::add_lvalue_reference_t;
using std::add_pointer;
using std::add_pointer_t;
using std::add_rvalue_reference;
using std::add_rvalue_reference_t;
using std::add_volatile;
using std::add_volatile_t;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::integral_constant;
using std::is_array;
using std::is_array_v;
using std::is_base_of;
using std::is_base_of_v;
using std::is_const;
using std::is_const_v;
using std::is_convertible;
using std::is_convertible_v;
using std::is_integral;
using std::is_integral_v;
using std::is_pointer;
using std::is_pointer_v;
using std::is_reference;
using std::is_reference_v;
using std::is_same;
using std::is_same_v;
using std::is_void;
using std::is_void_v;
using std::remove_const;
using std::remove_const_t;
using std::remove_cv;
using std::remove_cv_t;
using std::remove_pointer;
using std::remove_pointer_t;
using std::remove_reference;
using std::remove_reference_t;
using std::remove_volatile;
using std::remove_volatile_t;
using std::true_type;

template <class T>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<T> || SupportType<std::remove_cv_t<T>, sunfleck::ascend::detail::Half,
                                               sunfleck::ascend::detail::BFloat16>();
template <class T>
struct is_floating_point : std::bool_constant<is_floating_point_v<T>> {};

template <class T, class U>
constexpr T min(T a, U b) {
    return b < a ? static_cast<T>(b) : a;
}
template <class T, class U>
constexpr T max(T a, U b) {
    return a < b ? static_cast<T>(b) : a;
}

/// In device code, the global names mean these two.
template <class T>
constexpr auto abs(T value) {
    using Number = decltype(+value);
    const Number number = value;
    return number > 0 ? number : Number{0} - number;
}
template <class T>
auto sqrt(T value) {
    using Number = decltype(+value);
    return static_cast<Number>(__builtin_sqrt(static_cast<double>(Number(value))));
}

}  // namespace Std
}  // namespace AscendC

// The global `min` or `max` of two numbers, in the type that comparing them would use. It is
// variadic so that it loses to any function or template of that name that a program has.
// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are a name and an operator
#define SUNFLECK_ASCEND_EXTREME(name, beats)                                                      \
    template <class... Numbers, class Common = decltype((+std::declval<Numbers>() + ...)),        \
              std::enable_if_t<sizeof...(Numbers) == 2 && std::is_arithmetic_v<Common>, int> = 0> \
    constexpr Common name(Numbers... numbers) {                                                   \
        const Common both[] = {static_cast<Common>(numbers)...};                                  \
        return both[1] beats both[0] ? both[1] : both[0];                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
