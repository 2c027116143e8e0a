// What tt-metal's own build includes before a kernel's first line. ttnn's kernels rely on it.
#pragma once

#include "sunfleck_device/standard_headers.h"

// The vendor's compiler lets a template hold `static_assert(false)` until it is used. Older ones do
// so only if the condition depends on the template, as the function's name does.
#if __cpp_static_assert < 202306L
#define static_assert(...) static_assert(sizeof __PRETTY_FUNCTION__ != 0 && __VA_ARGS__)
#endif

#include "api/alignment.h"
#include "api/compile_time_args.h"
#include "api/kernel_thread_globals.h"
#include "internal/circular_buffer_interface.h"
#include "internal/mod_div_lib.h"

#ifdef COMPILE_FOR_TRISC
#include "api/compute/common_globals.h"
#else
#include "api/dataflow/dataflow_api.h"
#include "api/tensor/accessor_tuples.h"
#include "noc/noc_parameters.h"
#include "sunfleck_device/noc_registers.h"
#endif
