// The only conversions between the enumerations that name number formats.
//
//   DType          the public name of a format of the card
//   math::Format   the same, for the layers below the public headers
//   DataFormat     the kernel API's, which also has formats that are not modelled
//
// The three share their numbers, which formats.cpp asserts. A number that comes from a kernel
// goes through math::format_numbered.
#pragma once

#include "base/format.hpp"
#include "sunfleck/formats.hpp"

namespace sunfleck {

/// Throws std::invalid_argument for a number that was cast to a DType and is none.
math::Format format_of(DType dtype);

constexpr DType dtype_of(math::Format format) { return static_cast<DType>(format); }

}  // namespace sunfleck
