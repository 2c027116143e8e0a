// Arguments by name. The host generates a constant of one of these types for each, in `args`.
#pragma once

#include "api/compile_time_args.h"
#ifdef COMPILE_FOR_TRISC
#include "api/compute/common_globals.h"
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

// The words that have no names. Under ttnn, its host writes these calls.
#ifndef SUNFLECK_NAMES_FROM_TTNN
#ifndef SUNFLECK_NAMED_WORDS
#define SUNFLECK_NAMED_WORDS 0, 0, kCompileArgumentCount
#endif

namespace sunfleck::device {

inline constexpr struct {
    uint32_t named;
    uint32_t named_common;
    uint32_t plain_at_compile_time;
} kWordCounts{SUNFLECK_NAMED_WORDS};

}  // namespace sunfleck::device

FORCE_INLINE uint32_t get_vararg(uint32_t index) {
    return get_arg_val<uint32_t>(sunfleck::device::kWordCounts.named + index);
}
FORCE_INLINE uint32_t get_common_vararg(uint32_t index) {
    return get_common_arg_val<uint32_t>(sunfleck::device::kWordCounts.named_common + index);
}
constexpr uint32_t get_num_compile_time_varargs() {
    return sunfleck::device::kWordCounts.plain_at_compile_time;
}
constexpr uint32_t get_compile_time_vararg(uint32_t index) {
    if (index >= get_num_compile_time_varargs()) {
        sunfleck::device::the_program_gives_this_kernel_too_few_compile_args(index);
    }
    return get_compile_time_arg_val(index);
}
template <uint32_t kIndex>
constexpr uint32_t get_compile_time_vararg() {
    constexpr uint32_t kValue = get_compile_time_vararg(kIndex);
    return kValue;
}
#endif
