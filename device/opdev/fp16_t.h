#pragma once

#include <algorithm>  // This is a header of the host, whose users count on it for that one.

#include "ascendc/numbers.h"

namespace op {

/// The host's name for `half`.
using fp16_t = sunfleck::ascend::detail::Half;

}  // namespace op
