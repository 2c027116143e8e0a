// Arithmetic on adjacent elements: the vector unit's, Fixpipe's conversions, and atomic adds.
//
// Memories are bytes, so elements are copied in and out. The target may be a source.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "ascend/chip/instruction.hpp"
#include "ascend/compute/cube.hpp"

namespace sunfleck::ascend {

template <class T>
T get(const std::byte* from, int64_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value), from + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void put(std::byte* to, int64_t index, T value) {
    std::memcpy(to + index * sizeof(T), &value, sizeof(T));
}

template <class T>
T scalar_of(const Elements& elements) {
    return get<T>(reinterpret_cast<const std::byte*>(&elements.scalar), 0);
}

/// Rounds to nearest even and saturates. NaN becomes 0.
inline int32_t to_integer(double value, double least, double most) {
    return std::isnan(value) ? 0
                             : static_cast<int32_t>(std::clamp(std::nearbyint(value), least, most));
}

/// What a formula computes in. Its result is then rounded to T, or wraps if T is an integer.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;

template <class T, class Formula>
void combine(const Elements& elements) {
    const auto [to, first, second, scalar, count] = elements;
    for (int64_t i = 0; i < count; ++i) {
        put(to, i,
            static_cast<T>(Formula()(Wide<T>(get<T>(first, i)), Wide<T>(get<T>(second, i)))));
    }
}

template <class T, class Formula>
void combine_with_scalar(const Elements& elements) {
    const auto [to, first, second, scalar, count] = elements;
    const Wide<T> other = scalar_of<T>(elements);
    for (int64_t i = 0; i < count; ++i) {
        put(to, i, static_cast<T>(Formula()(Wide<T>(get<T>(first, i)), other)));
    }
}

template <class T>
void duplicate(const Elements& elements) {
    const auto [to, first, second, scalar, count] = elements;
    const T value = scalar_of<T>(elements);
    for (int64_t i = 0; i < count; ++i) {
        put(to, i, value);
    }
}

/// One of the two types is float.
template <class To, class From>
void convert(const Elements& elements) {
    const auto [to, from, second, scalar, count] = elements;
    if constexpr (std::is_same_v<To, detail::Half>) {
        static_assert(std::is_same_v<From, float>);
        active_cube_kernels().narrow_to_half(to, reinterpret_cast<const float*>(from), count);
    } else {
        for (int64_t i = 0; i < count; ++i) {
            const auto value = static_cast<float>(get<From>(from, i));
            if constexpr (std::is_same_v<To, int32_t>) {
                put(to, i, to_integer(value, INT32_MIN, INT32_MAX));
            } else {
                put(to, i, To(value));
            }
        }
    }
}

/// The sum that an atomic store makes, or null if the card has none for this type.
Arithmetic atomic_add_of(Type type);

/// Converts one row of sums, which it may overwrite. `scales` is null, or a word for each column.
void convert_sums(const StoreSums& store, std::byte* to, std::byte* sums, const std::byte* scales);

}  // namespace sunfleck::ascend
