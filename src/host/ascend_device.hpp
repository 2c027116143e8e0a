// A software Atlas A2 as the host sees it: a chip, its memory, and where its findings go.
//
// Settings belong to a thread and may name another chip at any time, while what aclrtMalloc gives
// belongs to the process. So a Device is cheap and is made for its settings, and several may share
// one Store. Any number of Devices may launch at once, each from one thread.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ascendc/launch.h"
#include "base/settings.hpp"
#include "host/ascend_memory.hpp"
#include "report/sink.hpp"
#include "sunfleck/ascend.hpp"

namespace sunfleck::ascend {

/// The fields and `by_name`, in front of the environment. Throws std::invalid_argument for a bad
/// one.
::sunfleck::settings::Values values_of(const Settings& given);

/// The chip that the settings choose. Throws std::invalid_argument unless it has `cores`.
const Chip& chip_for(const Settings& settings, int64_t cores = 1);

class Device {
public:
    /// What outlasts a change of settings.
    class Store {
    public:
        DeviceMemory& memory() { return memory_; }
        /// Prints a warning to stderr, if it is the first from its lines.
        void show(const report::Finding& warning);
        /// For findings of the host's own calls, which are warnings unless the settings name their
        /// rule. Returns whether none was an error.
        bool report_from_host(const Settings& settings, std::vector<report::Finding> findings);

    private:
        DeviceMemory memory_;
        std::mutex shown_mutex_;
        std::vector<report::Finding> shown_;
    };

    /// Its launches take `cores` cube cores. Throws std::invalid_argument for a bad setting, or if
    /// the chip lacks the cores or the memory that `store` has in use.
    Device(const Settings& settings, int64_t cores,
           std::shared_ptr<Store> store = std::make_shared<Store>());

    /// Runs the kernel to its end. It may touch the device's memory, and `borrowed`. Throws
    /// KernelFailed, WallLimitExceeded, and what the settings' `poll` throws.
    Report launch(const detail::KernelEntry& entry, std::vector<Allocation> borrowed = {});

private:
    class Launch;

    const Settings settings_;
    const ::sunfleck::settings::Values values_;
    const Chip& chip_;
    const uint32_t cores_;
    const unsigned workers_;
    const std::shared_ptr<Store> store_;
    report::Sink sink_;  ///< of the latest launch
};

}  // namespace sunfleck::ascend
