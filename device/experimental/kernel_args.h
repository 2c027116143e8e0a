// Arguments by name. The host generates a constant of one of these types for each, in `args`.
#pragma once

#ifdef COMPILE_FOR_TRISC
#include "api/compute/common.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

/// The host writes a `kernel_main` that calls such a function with its named arguments.
#define TT_KERNEL static FORCE_INLINE

namespace experimental {

template <class T>
struct RtaArg {
    uint32_t byte_offset;
};
template <class T>
struct CrtaArg {
    uint32_t byte_offset;
};
template <class T>
struct CtaVal {
    T value;
};

template <class T>
FORCE_INLINE T get_arg(RtaArg<T> argument) {
    return get_arg_val<T>(argument.byte_offset / sizeof(uint32_t));
}
template <class T>
FORCE_INLINE T get_arg(CrtaArg<T> argument) {
    return get_common_arg_val<T>(argument.byte_offset / sizeof(uint32_t));
}
template <class T>
constexpr T get_arg(CtaVal<T> argument) {
    return argument.value;
}

}  // namespace experimental
