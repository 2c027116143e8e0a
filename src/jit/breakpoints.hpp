#pragma once

#include <string>
#include <string_view>

#include "jit/assembly.hpp"

namespace sunfleck::jit {

/// Lets gdb stop on every line. It cannot on one that has no instruction of its own, and most lines
/// of a kernel only call an inlined function. And it takes code that lies before a function's
/// entry, as its unlikely part does, for the prologue.
std::string with_room_for_breakpoints(std::string_view assembly, HostIsa isa = kHostIsa);

}  // namespace sunfleck::jit
