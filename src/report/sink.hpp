// Where the findings of a run or a device go. Whoever finds a broken rule only describes it; the
// sink decides how severe it is, and who hears of it.
//
// `severity_of` may be called from any thread or fiber. The rest belongs to the host's thread: it
// allocates, writes the journal and calls the log. So cores keep their findings until the round
// ends, and hand them over in an order that does not depend on the workers.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "report/finding.hpp"
#include "report/rules.hpp"

namespace sunfleck::report {

class Sink {
public:
    using Log = std::function<void(const Finding&)>;

    /// `log` gets each warning and note the first time that its rule is broken at its lines. It may
    /// be empty.
    explicit Sink(const Severities& severities, Log log = {});

    const Severities& severities() const { return severities_; }
    Severity severity_of(Rule rule) const { return severities_.of(rule); }

    /// Gives the finding its rule's severity, which is returned, and drops it if that is kOff.
    Severity add(Finding finding);
    /// For a mild case of a rule that is an error by default: a warning, unless the setting names
    /// the rule.
    Severity add_mild(Finding finding);
    /// For a place that cannot go on: an error, whatever the setting says.
    void add_fatal(Finding finding);
    /// For what is a finding only if `sunfleck check` sees that the outputs depend on it.
    void add_suspicion(Finding finding) const;

    /// The host's call that the next findings belong to. It becomes the last site of each.
    void set_caller(std::optional<Site> caller) { caller_ = std::move(caller); }

    /// If so, the run must end.
    bool has_errors() const { return !errors_.empty(); }
    /// The errors since the last call, in their order, with identical cores grouped.
    std::vector<Finding> take_errors() { return std::exchange(errors_, {}); }
    /// Every warning so far, likewise.
    const std::vector<Finding>& warnings() const { return warnings_; }

private:
    Finding with_caller(Finding finding) const;
    Severity add_as(Severity severity, Finding finding);

    Severities severities_;
    Log log_;
    std::optional<Site> caller_;
    std::vector<Finding> errors_;
    std::vector<Finding> warnings_;
    std::vector<Finding> notes_;
};

}  // namespace sunfleck::report
