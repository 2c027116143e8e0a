// Accessors of several tensors at once.
#pragma once

#include <array>
#include <tuple>

#include "api/tensor/tensor_accessor.h"

/// The arguments of each follow those of the one before.
template <uint32_t kTensors, uint32_t kFirst>
constexpr auto make_tensor_accessor_args_tuple() {
    if constexpr (kTensors == 0) {
        return std::tuple();
    } else {
        using Args = TensorAccessorArgs<kFirst>;
        return std::tuple_cat(
            std::tuple(Args()),
            make_tensor_accessor_args_tuple<kTensors - 1, Args::next_compile_time_args_offset()>());
    }
}

/// Their addresses are the runtime arguments from `first` on.
template <class... Args>
auto make_tensor_accessor_tuple(const std::tuple<Args...>& all, uint32_t first) {
    return std::apply(
        [&](const Args&... args) {
            return std::tuple<TensorAccessor<Args>...>{
                TensorAccessor(args, get_arg_val<uint32_t>(first++))...};
        },
        all);
}

template <class... Tokens>
auto make_tensor_accessors(const std::tuple<Tokens...>& all) {
    return std::apply(
        [](const Tokens&... tokens) { return std::make_tuple(TensorAccessor(tokens)...); }, all);
}

template <class... Accessors>
auto make_abstract_tensor_accessor_wrappers(const std::tuple<Accessors...>& all) {
    return std::apply(
        [](const Accessors&... accessors) {
            return std::array<AbstractTensorAccessorWrapper, sizeof...(Accessors)>{accessors...};
        },
        all);
}
