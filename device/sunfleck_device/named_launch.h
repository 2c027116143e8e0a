// What the names that `launch` generates for a kernel are made of.
#pragma once

#include "api/dataflow/dataflow_buffer.h"
#include "api/scratchpad.h"
#include "experimental/kernel_args.h"
#include "internal/template_string.h"
