// Programs that `sunfleck c++` links call these in place of the C library's, so that a kernel which
// calls one ends its launch, and not the process.
#include <unistd.h>

#include <cstdlib>

#include "ascendc/descriptors.h"
#include "sunfleck/export.hpp"

namespace {

void refuse_in_kernel(const char* name) {
    using namespace sunfleck::ascend::detail;
    if (is_in_kernel()) {
        reject({name, "a kernel cannot call it, since only the host has it", "abort"}, {});
    }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives the names
#define SUNFLECK_WRAP(name)                                  \
    extern "C" SUNFLECK_API void __wrap_##name(int status) { \
        refuse_in_kernel(#name);                             \
        name(status);                                        \
    }
SUNFLECK_WRAP(exit)
SUNFLECK_WRAP(_exit)
SUNFLECK_WRAP(_Exit)
SUNFLECK_WRAP(quick_exit)
#undef SUNFLECK_WRAP
// NOLINTEND(bugprone-reserved-identifier)
