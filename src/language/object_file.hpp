// What the driver does to the object file of each of a source's two compilations.
//
// Each function and variable must be in a section of its own, so that the relocations are the call
// graph. `object` is a 64-bit ELF file, and CompileError is thrown if it is malformed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "language/rewriter.hpp"

namespace sunfleck::language {

/// Completes the KernelRecords of device/ascendc/launch.h. A record's key comes from its symbol,
/// which is the same in both compilations, and from `salt`, which tells its source from others. Its
/// half does its kind of work if its code can reach a call that has `work` in its name.
void complete_records(std::string& object, uint64_t salt, std::string_view work);

/// Makes the vector compilation fit to be linked beside the cube's, which is also the host's.
/// Returns the flags of an `objcopy` that finishes it.
///
/// Its only constructors are then those that enrol its kernels, and its variables with external
/// linkage are the other half's. Its functions are private, but for device code that other sources
/// may call: there both callers and definitions get a suffix.
std::vector<std::string> adapt_vector_half(std::string& object, const Rewritten& source);

/// A note if the linker's errors name a function with that suffix, and otherwise nothing.
std::string explain_missing_vector_code(std::string_view errors);

}  // namespace sunfleck::language
