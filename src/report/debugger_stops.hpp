// Stopping the gdb of `sunfleck debug` at a finding. Only if debugger::is_attached().
#pragma once

#include <string>
#include <string_view>

#include "report/finding.hpp"

namespace sunfleck::report {

/// Stops once for each rule and line, and not for a note. So whoever finds something on a kernel's
/// own stack calls it there, and the sink's later call does nothing.
void stop_debugger_at(Finding finding, Severity severity);

/// For kernels that have not finished when they should have. `actor` of `core` is the likeliest
/// cause, and `whereabouts` has a line for each of them.
void stop_debugger_at_hang(unsigned core, std::string_view actor, const std::string& whereabouts);

}  // namespace sunfleck::report
