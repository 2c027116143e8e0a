// Arithmetic on rows of elements: the vector unit's, Fixpipe's conversions, and atomic adds.
#pragma once

#include <cstddef>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// `second` is unused by the operations that take a scalar or one operand. `to` may be an operand.
void apply(const Elementwise& operation, std::byte* to, const std::byte* first,
           const std::byte* second);

/// Converts one row of sums, which it may overwrite. `scales` is null, or a word for each column.
void convert_sums(const StoreSums& store, std::byte* to, std::byte* sums, const std::byte* scales);

}  // namespace sunfleck::ascend
