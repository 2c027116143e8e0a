#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sunfleck::sim {

/// Code addresses of a call stack, innermost first. Each lies inside the instruction that was
/// running or calling, so it maps to the right source line as it is.
struct Backtrace {
    std::array<uintptr_t, 32> frames{};
    size_t depth = 0;

    /// Appends the caller's stack. Allocates nothing; takes a few microseconds.
    void capture();
    void push(uintptr_t address) {
        if (depth < frames.size()) {
            frames[depth++] = address;
        }
    }
};

}  // namespace sunfleck::sim
