// Completes the KernelRecords of device/ascendc/launch.h in one compilation's object file.
//
// A record's key comes from its symbol, which is the same in both compilations. Whether its half
// does its kind of work is whether its code can reach a call that shows it. Each function must be
// in a section of its own, so that the relocations are the call graph.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sunfleck::language {

/// `object` is a 64-bit ELF file. `salt` tells its source from others, and `work` is part of the
/// name of that call. Throws CompileError if the file is malformed.
void complete_records(std::string& object, uint64_t salt, std::string_view work);

}  // namespace sunfleck::language
