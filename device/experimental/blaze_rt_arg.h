// Another way to name runtime arguments, for which the host generates constants too.
#pragma once

#include "sunfleck_device/common_api.h"

namespace blaze_rt_args {

enum class Dispatch : uint8_t { COMMON, PER_CORE };

struct Arg {
    uint32_t index;
    Dispatch dispatch;
};

struct ArrayArg {
    uint32_t index;
    uint32_t length;
    Dispatch dispatch;
};

template <auto kArgument, class T = uint32_t>
FORCE_INLINE T get(uint32_t item = 0) {
    const uint32_t index = kArgument.index + item;
    return kArgument.dispatch == Dispatch::COMMON ? get_common_arg_val<T>(index)
                                                  : get_arg_val<T>(index);
}

}  // namespace blaze_rt_args
