// What both machines say when a program breaks a rule.
#pragma once

#include <string>
#include <vector>

#include "report/rules.hpp"
#include "report/source_location.hpp"
#include "sim/core.hpp"

namespace sunfleck::report {

/// One side of a finding: who did it, and at which line.
struct Site {
    std::string actor;  ///< A kernel or a pipe: "reader", "MTE2".
    SourceLocation location;
    std::string action;  ///< Optional: "writes it".
    /// The user's calls that led to `location`, innermost first.
    std::vector<SourceLocation> callers{};

    /// Sets `location` and `callers`.
    void place(const CallChain& chain);
    auto operator<=>(const Site&) const = default;
};

/// Looks its lines up, which is slow. For many, use `call_chains` and Site::place.
Site site_at(std::string actor, const sim::Backtrace& backtrace, std::string action = {});

struct Finding {
    Severity severity = Severity::kError;  ///< The sink sets it.
    Rule rule;
    std::string message;  ///< What happened, naming the buffer or tensor.
    std::string fix;      ///< Only if there is a better one than the rule's.
    std::vector<unsigned> cores;
    std::vector<Site> sites;

    /// Its own fix, or else its rule's. Empty if the message says it.
    SUNFLECK_API std::string_view shown_fix() const;
    SUNFLECK_API std::string text() const;
};

/// For any fault but one that the machine has raised itself, of the kind kStopped.
Finding finding_of(const sim::Fault& fault, unsigned core);

/// Appends `finding`, or adds its cores to an earlier one with the same rule and sites. Returns
/// whether it was new.
bool add_grouped(std::vector<Finding>& findings, Finding finding);

/// For findings of different runs, which may meet the two sides of a race in either order: adds
/// `other`'s cores to `known` if they have the same rule, severity and sites, and says so.
SUNFLECK_API bool merge_across_runs(Finding& known, const Finding& other);

/// "error", "warning", "note" or "off".
SUNFLECK_API std::string_view name_of(Severity severity);

/// "program fault", "not modelled" or "our bug".
SUNFLECK_API std::string_view name_of(Category category);

/// "core 3" or "cores 0-5, 9". The numbers must be sorted.
std::string cores_text(const std::vector<unsigned>& cores);

}  // namespace sunfleck::report
