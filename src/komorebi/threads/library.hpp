// The functions of kmx.h, as imports of a thread's image.
#pragma once

#include "jit/gates.hpp"

namespace sunfleck::detail {

/// `with_copies` adds memcpy and memset, which the card's library lacks.
std::span<const jit::Import> thread_library(bool with_copies);

}  // namespace sunfleck::detail
