// AscendC for the software Atlas A2 core. docs/ascend.md lists what is modelled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascendc/copy.h"
#include "ascendc/cube.h"
#include "ascendc/sync.h"
#include "ascendc/tensor.h"
#include "ascendc/unmodelled.h"
#include "ascendc/vector.h"

#define __gm__
#define __aicore__
#define __global__
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#define GM_ADDR __gm__ uint8_t*  // NOLINT(bugprone-macro-parentheses): a type

// The card compiles a kernel once for each kind of core. Here it is compiled once, so these two ask
// the running core, and `g_coreType` is only the default for a kernel's CORE_TYPE parameter.
#define ASCEND_IS_AIC (::AscendC::detail::current_core().identity().type == ::AscendC::AIC)
#define ASCEND_IS_AIV (::AscendC::detail::current_core().identity().type == ::AscendC::AIV)
inline constexpr int32_t g_coreType = AscendC::AIC;

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

using half = sunfleck::ascend::detail::Half;
using bfloat16_t = sunfleck::ascend::detail::BFloat16;

constexpr uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }

namespace AscendC {

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};

}  // namespace AscendC
