// Neither card traps on an integer division by zero, and kernels rely on that by computing a
// quotient that they never use. x86 does trap, so the instruction is finished by hand.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace sunfleck::sim {

/// In the handler of that trap: gives the division RISC-V's results, a quotient of all ones and the
/// dividend as the remainder, and steps over it. Returns where it is, or 0 if it is no division.
uintptr_t finish_division(ucontext_t& context);

}  // namespace sunfleck::sim
