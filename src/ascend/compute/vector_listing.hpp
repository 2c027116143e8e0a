// The table of vector calls as text, for the docs.
#pragma once

#include <string>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::ascend {

/// Each call's names, result, types and cycles a repeat.
SUNFLECK_API std::vector<std::vector<std::string>> describe_vector_calls();

}  // namespace sunfleck::ascend
