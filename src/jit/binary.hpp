#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace sunfleck::jit {

/// A built kernel: a shared library, in memory.
struct Binary {
    std::shared_ptr<const std::string> image;
    /// Machine instructions before metering; 0 for a kernel that is not metered.
    size_t instructions = 0;
    bool from_cache = false;
    /// A debugger was attached when it was asked for.
    bool for_debugger = false;
    /// What the compiler has said of the user's files, a line for each.
    std::vector<std::string> warnings{};

    /// The size of its variables with static storage.
    size_t writable_bytes() const;
    size_t constant_bytes() const;
    /// The symbols of its variables that start as zeros, and of those that start with an address.
    std::vector<std::string> zeroed_variables() const;
    std::vector<std::string> variables_with_addresses() const;
};

}  // namespace sunfleck::jit
