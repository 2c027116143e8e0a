// AscendC's high-level libraries, which Sunfleck does not have. Their names are not declared, since
// many are words that programs use for their own things. So a compiler's errors are read for them.
#pragma once

#include <string>
#include <string_view>

namespace sunfleck::language {

/// A line for each such name that an error quotes.
std::string explain_high_level_names(std::string_view errors);

}  // namespace sunfleck::language
