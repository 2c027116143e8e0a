// AscendC for the software Atlas A2 core. docs/ascendc-api.md lists what is modelled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascendc/allocators.h"
#include "ascendc/copy.h"
#include "ascendc/cross_core.h"
#include "ascendc/cube.h"
#include "ascendc/debug.h"
#include "ascendc/scalar.h"
#include "ascendc/sync.h"
#include "ascendc/tensor.h"
#include "ascendc/unmodelled.h"
#include "ascendc/utility.h"
#include "ascendc/vector.h"
#include "ascendc/vector_move.h"
#include "ascendc/vector_reduce.h"
#include "ascendc/vector_select.h"

// The address spaces. Only a pointer into GM can be followed.
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#define GM_ADDR __gm__ uint8_t*  // NOLINT(bugprone-macro-parentheses): a type

#ifdef SUNFLECK_ASCENDC_SIDE
#include "ascendc/language.h"
#else
#define __aicore__
#define __global__
// Plain C++ is compiled once for both kinds of core, so these two ask the running core, and
// `g_coreType` is only the default for a kernel's CORE_TYPE parameter.
#define ASCEND_IS_AIC (::AscendC::detail::current_core().identity().type == ::AscendC::AIC)
#define ASCEND_IS_AIV (::AscendC::detail::current_core().identity().type == ::AscendC::AIV)
inline constexpr int32_t g_coreType = AscendC::AIC;
#endif

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

using half = sunfleck::ascend::detail::Half;
using bfloat16_t = sunfleck::ascend::detail::BFloat16;
using AscendC::int4b_t;

SUNFLECK_ASCEND_EXTREME(min, <)
