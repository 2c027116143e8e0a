#pragma once

#include "ascendc/numbers.h"

namespace op {

/// The host's name for `half`.
using fp16_t = sunfleck::ascend::detail::Half;

}  // namespace op
