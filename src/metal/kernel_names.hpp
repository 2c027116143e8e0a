// The source that tt-metal's host generates round a kernel that knows things by name.
#pragma once

#include "metal/buffer_plan.hpp"

namespace sunfleck::detail {

/// Adds that source to the plan of a kernel that has `names`, and puts their words into its lists.
/// Its cores and common arguments must be given. Throws ProgramError.
void bind_names(KernelPlan& plan, const Launch& launch, BufferPlan& buffers);

}  // namespace sunfleck::detail
