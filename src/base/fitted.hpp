// The constants of a time model that were chosen to meet published measurements.
//
// scripts/refit.py finds them in the cost tables by this macro. It tries other values through a
// private setting, so that a trial needs no build.
#pragma once

#include <cmath>
#include <string_view>
#include <type_traits>

namespace sunfleck::base {

/// The value that is on trial for the constant, or else `value`.
double value_on_trial(std::string_view name, double value);

template <class Number>
Number fitted(std::string_view name, double value) {
    const double tried = value_on_trial(name, value);
    return static_cast<Number>(std::is_integral_v<Number> ? std::round(tried) : tried);
}

}  // namespace sunfleck::base

/// Declares a fitted constant. No two may have one name, even in two tables.
#define SUNFLECK_FITTED(Number, name, value) \
    inline const Number name = ::sunfleck::base::fitted<Number>(#name, value)
