#include "report/sink.hpp"

#include "base/debugger.hpp"
#include "report/debugger_stops.hpp"
#include "report/journal.hpp"

namespace sunfleck::report {

Sink::Sink(const Severities& severities, Log log) : severities_(severities), log_(std::move(log)) {
    // No run can see this rule broken: `sunfleck check` finds it by comparing runs.
    if (constexpr Rule kRule = "schedule-dependent"; severities.is_set(kRule)) {
        record_severity(kRule, severities.of(kRule));
    }
}

Severity Sink::add(Finding finding) {
    const Severity severity = severity_of(finding.rule);
    return add_as(severity, std::move(finding));
}

Severity Sink::add_mild(Finding finding) {
    const Severity severity =
        severities_.is_set(finding.rule) ? severity_of(finding.rule) : Severity::kWarning;
    return add_as(severity, std::move(finding));
}

void Sink::add_fatal(Finding finding) { add_as(Severity::kError, std::move(finding)); }

void Sink::add_suspicion(Finding finding) const {
    finding.severity = severity_of(finding.rule);
    if (finding.severity != Severity::kOff) {
        record_suspicion(with_caller(std::move(finding)));
    }
}

Finding Sink::with_caller(Finding finding) const {
    if (caller_) {
        finding.sites.push_back(*caller_);
    }
    return finding;
}

Severity Sink::add_as(Severity severity, Finding finding) {
    if (severity != Severity::kOff) {
        finding = with_caller(std::move(finding));
        finding.severity = severity;
        if (debugger::is_attached()) {
            stop_debugger_at(finding, severity);
        }
        if (severity != Severity::kNote) {
            record(finding);
        }
        if (severity == Severity::kError) {
            add_grouped(errors_, std::move(finding));
        } else if (add_grouped(severity == Severity::kNote ? notes_ : warnings_, finding) && log_) {
            log_(finding);
        }
    }
    return severity;
}

}  // namespace sunfleck::report
