// What both machines say when a program breaks a rule.
#pragma once

#include <string>
#include <vector>

#include "report/source_location.hpp"
#include "sim/core.hpp"

namespace sunfleck::check {

enum class Severity {
    kWarning,  ///< The hardware might survive it; the run goes on.
    kError,    ///< The run cannot go on, or its results mean nothing.
};

/// One side of a finding: who did it, and at which line.
struct Site {
    std::string actor;  ///< A kernel or a pipe: "reader", "MTE2".
    SourceLocation location;
    std::string action;  ///< Optional: "writes it".

    auto operator<=>(const Site&) const = default;
};

struct Finding {
    Severity severity = Severity::kError;
    std::string rule;     ///< In kebab case: "push-before-barrier".
    std::string message;  ///< What happened, naming the buffer or tensor.
    std::string fix;      ///< May be empty when the message says it.
    std::vector<unsigned> cores;
    std::vector<Site> sites;

    std::string text() const;
};

Finding finding_of(const engine::Fault& fault, unsigned core);

/// Appends `finding`, or adds its cores to an earlier one with the same rule and sites. Returns
/// whether it was new.
bool add_grouped(std::vector<Finding>& findings, Finding finding);

/// "core 3" or "cores 0-5, 9". The numbers must be sorted.
std::string cores_text(const std::vector<unsigned>& cores);

}  // namespace sunfleck::check
