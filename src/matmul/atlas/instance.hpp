// Builds an Instance through the kernel cache, and loads it.
#pragma once

#include <cstdint>
#include <string>

#include "jit/library.hpp"
#include "sunfleck/ascend.hpp"
#include "sunfleck/detail/ascend_call.hpp"
#include "sunfleck/export.hpp"

namespace sunfleck::ascend {

class LoadedInstance {
public:
    /// `source` defines `Instance make_instance()`. Throws ProgramError if it cannot be built.
    LoadedInstance(const std::string& source, const Settings& settings);

    const detail::Instance* operator->() const { return instance_; }

private:
    jit::Library library_;
    detail::Instance* instance_;
};

/// For calibration: the times of an instance whose only memory is its workspace. No data moves.
SUNFLECK_API Report time_instance(const std::string& source, const std::string& chip,
                                  uint32_t cores);

}  // namespace sunfleck::ascend
