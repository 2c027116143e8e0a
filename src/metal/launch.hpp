#pragma once

#include "host/device.hpp"

namespace sunfleck::detail {

/// See Session::launch.
LaunchReport launch_on(Device& device, const Launch& launch);

}  // namespace sunfleck::detail
