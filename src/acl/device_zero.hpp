// The one card that aclrtSetDevice offers. The host API names no device, so it is the process's.
#pragma once

#include <memory>

#include "host/ascend_device.hpp"

namespace sunfleck::ascend {

/// Never destroyed, so that a static object may still free its memory.
inline const std::shared_ptr<Device::Store>& device_zero() {
    static const auto& store = *new auto(std::make_shared<Device::Store>());
    return store;
}

}  // namespace sunfleck::ascend
