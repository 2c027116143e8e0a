// The exit status of a program that was started with SUNFLECK_CHECK=1.
//
// From the moment that this library is loaded, the process keeps a Tally of itself and of all that
// it starts. Its status of 0 becomes 1 after a finding in any of them. The outermost such process
// also fails if the check has gaps. Under `sunfleck check`, that command judges instead.
#pragma once

#include <optional>
#include <string>

#include "sunfleck/export.hpp"

namespace sunfleck::report {

/// Whatever else happens, this process will not exit with 0.
void fail_at_exit();

/// What becomes of `status`, with the reasons on stderr. Only for ways out that run no exit
/// handlers.
SUNFLECK_API int exit_status_for(int status);

/// For a process that is not meant to run kernels.
SUNFLECK_API void keep_exit_status();

/// What the process has put in SUNFLECK_CHECK_TALLIES, if anything.
SUNFLECK_API std::optional<std::string> own_tallies();

}  // namespace sunfleck::report
