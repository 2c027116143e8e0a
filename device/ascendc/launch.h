// Starting a kernel on the software card, where the card's compiler has `<<<...>>>`.
#pragma once

#include "ascendc/core.h"

namespace sunfleck::ascend::detail {

struct KernelEntry {
    void (*cube)(const void* argument);
    void (*vector)(const void* argument);  ///< null for a kernel with no vector part
    const void* argument;
};

/// Runs the kernel to its end on `blocks` cube cores and their vector cores. Throws what it finds.
__attribute__((visibility("default"))) void launch_kernel(const KernelEntry& entry,
                                                          uint32_t blocks);

}  // namespace sunfleck::ascend::detail
