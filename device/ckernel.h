// The part of the low-level library that Sunfleck has: the vector unit's instructions, and a few
// helpers of any CPU.
#pragma once

#include "ckernel_defs.h"
#include "sunfleck_device/common_api.h"
#include "sunfleck_device/mailboxes.h"
#ifdef COMPILE_FOR_TRISC
#include "ckernel_ops.h"
#include "sunfleck_device/vector_addressing.h"
#endif

/// As in a release build of tt-metal, these test nothing.
#define LLK_ASSERT(...) ((void)0)
#define SAN_HOOK(...) ((void)0)
#define TT_ALWAYS_INLINE FORCE_INLINE

namespace ckernel {

template <class T>
FORCE_INLINE T load_blocking(volatile T* pointer) {
    return *pointer;
}

}  // namespace ckernel
