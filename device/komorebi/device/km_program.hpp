// For a program in the runtime's form, whose sources define `km_program` in place of `kernel_main`:
//
//     void km_program(km::Reader&, const km_command_t&);   and likewise for km::Compute,
//     bool km_program(km::Writer&, const km_command_t&);   which may be void too.
#pragma once

#include "komorebi/device/km_overlay.hpp"
