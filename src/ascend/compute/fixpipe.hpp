// Fixpipe's conversions of sums.
#pragma once

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// Converts one row of sums, which it may overwrite. `scales` is null, or a word for each column.
void convert_sums(const StoreSums& store, std::byte* to, std::byte* sums, const std::byte* scales);

}  // namespace sunfleck::ascend
