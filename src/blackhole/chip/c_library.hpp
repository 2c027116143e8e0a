// The functions of the C library that a kernel may call: those that keep no state, and printing.
// Any other outside name is refused when the kernel is linked.
#pragma once

#include <span>
#include <vector>

#include "jit/gates.hpp"

namespace sunfleck::blackhole {

std::span<const jit::Import> c_library();

/// printf and its like.
void add_printing_imports(std::vector<jit::Import>& imports);

/// `cycles` is for the call itself. A function that works through bytes charges for those too.
template <class Result, class... Parameters>
jit::Import import_of(std::string_view name, Result (*function)(Parameters...), unsigned cycles) {
    return {name, reinterpret_cast<void (*)()>(function), cycles};
}

}  // namespace sunfleck::blackhole
