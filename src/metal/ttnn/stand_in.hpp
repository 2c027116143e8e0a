// What ttnn runs in place of its RISC-V compiler.
//
// ttnn compiles each CPU's kernel in a folder of its own, beside the headers that it generates. The
// stand-in only saves its arguments there. The "code" that it links is that folder's path, so ttnn
// itself carries the path into the L1 of each core that is to run the kernel.
#pragma once

#include <string>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::ttnn {

/// In the kernel's folder: ttnn's root folder and then the arguments, each with a zero after it.
inline constexpr const char* kSavedArguments = "sunfleck-arguments";

/// `arguments` begin with its own path, five levels below the root. Returns the exit status.
SUNFLECK_API int run_stand_in(const std::vector<std::string>& arguments);

}  // namespace sunfleck::ttnn
