#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace sunfleck::jit {

/// A built kernel: a shared library, in memory.
struct Binary {
    std::shared_ptr<const std::string> image;
    /// Machine instructions before metering; 0 for a kernel that is not metered.
    size_t instructions = 0;
    bool from_cache = false;
    /// A debugger was attached when it was asked for.
    bool for_debugger = false;

    /// The size of its variables with static storage.
    size_t writable_bytes() const;
    size_t constant_bytes() const;
};

}  // namespace sunfleck::jit
