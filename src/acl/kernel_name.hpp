#pragma once

#include <string>

#include "ascendc/launch.h"

namespace sunfleck::ascend {

/// The `__global__` function or the kernel's class, from the symbol of its entry. It is empty for
/// any other kind of launch, and for a program that has been stripped.
std::string kernel_name(const detail::KernelEntry& entry);

}  // namespace sunfleck::ascend
