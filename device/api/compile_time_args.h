#pragma once

#include <array>

#include "sunfleck_device/common_api.h"

template <class T, class... Values>
constexpr std::array<T, sizeof...(Values)> make_array(Values... values) {
    return {static_cast<T>(values)...};
}

inline constexpr std::array<uint32_t, sunfleck::device::kCompileArgumentCount>
    kernel_compile_time_args{SUNFLECK_COMPILE_ARGS};

template <uint32_t kIndex>
constexpr uint32_t get_ct_arg() {
    constexpr uint32_t kValue = get_compile_time_arg_val(kIndex);
    return kValue;
}
constexpr uint32_t get_named_ct_arg(const char* name) {
    return get_named_compile_time_arg_val(name);
}
