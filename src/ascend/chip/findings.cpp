#include "ascend/chip/findings.hpp"

#include <fmt/format.h>

#include "base/assert.hpp"

namespace sunfleck::ascend {

report::Site site_of(const std::string& actor, const std::string& action, const Label& label) {
    return {actor, {label.site.file, label.site.line}, fmt::format("{} ({})", action, label.name)};
}

report::Finding refusal_of(const Label& label, report::Rule rule, std::string_view why) {
    return {.rule = rule,
            .message = fmt::format("{}: {}", label.name, why),
            .sites = {{label.name, {label.site.file, label.site.line}}}};
}

void Findings::raise(report::Finding finding) {
    if (severities_.of(finding.rule) == report::Severity::kError &&
        !(goes_on_ && finding.rule.row().ascend.can_go_on())) {
        fail(std::move(finding));
    }
    keep(std::move(finding));
}

void Findings::raise_mild(report::Finding finding) {
    if (severities_.is_set(finding.rule)) {
        raise(std::move(finding));
    } else {
        finding.severity = report::Severity::kWarning;
        keep(std::move(finding));
    }
}

void Findings::fail(report::Finding finding) {
    SUNFLECK_ASSERT(severities_.of(finding.rule) == report::Severity::kError);
    keep(std::move(finding));
    throw Unwind{};
}

void Findings::keep(report::Finding finding) {
    finding.cores = {block_};
    report::add_grouped(kept_, std::move(finding));
}

}  // namespace sunfleck::ascend
