#pragma once

#include "ascendc/numbers.h"

namespace op {

/// The host's name for `bfloat16_t`.
using bfloat16 = sunfleck::ascend::detail::BFloat16;

}  // namespace op
