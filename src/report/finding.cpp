#include "report/finding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace sunfleck::report {
namespace {

void add_cores(std::vector<unsigned>& cores, const std::vector<unsigned>& more) {
    cores.insert(cores.end(), more.begin(), more.end());
    std::sort(cores.begin(), cores.end());
    cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
}

}  // namespace

void Site::place(const CallChain& chain) {
    location = shown_line(chain);
    callers = callers_in(chain);
}

Site site_at(std::string actor, const sim::Backtrace& backtrace, std::string action) {
    Site site{std::move(actor), {}, std::move(action)};
    site.place(call_chains({&backtrace, 1})[0]);
    return site;
}

std::string cores_text(const std::vector<unsigned>& cores) {
    std::vector<std::string> runs;
    for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
        while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) {
            ++last;
        }
        runs.push_back(last == first ? fmt::format("{}", cores[first])
                                     : fmt::format("{}-{}", cores[first], cores[last]));
    }
    return fmt::format("{} {}", cores.size() == 1 ? "core" : "cores", fmt::join(runs, ", "));
}

std::string_view name_of(Severity severity) {
    return severity == Severity::kError     ? "error"
           : severity == Severity::kWarning ? "warning"
           : severity == Severity::kNote    ? "note"
                                            : "off";
}

std::string_view name_of(Category category) {
    return category == Category::kProgramFault  ? "program fault"
           : category == Category::kNotModelled ? "not modelled"
                                                : "our bug";
}

std::string_view Finding::shown_fix() const {
    const Fix& general = rule.row().fix;
    return fix.empty() && general.is_shown ? general.text : std::string_view(fix);
}

std::string Finding::text() const {
    std::string text = fmt::format("{} [{}]{}: {}", name_of(severity), rule.name(),
                                   cores.empty() ? "" : " on " + cores_text(cores), message);
    for (const Site& site : sites) {
        text += fmt::format("\n  {}{}{} at {}", site.actor, site.action.empty() ? "" : " ",
                            site.action, site.location.text());
        for (const SourceLocation& caller : site.callers) {
            text += "\n    called from " + caller.text();
        }
    }
    return shown_fix().empty() ? text : fmt::format("{}\n  fix: {}", text, shown_fix());
}

bool add_grouped(std::vector<Finding>& findings, Finding finding) {
    for (Finding& earlier : findings) {
        if (earlier.rule == finding.rule && earlier.sites == finding.sites) {
            add_cores(earlier.cores, finding.cores);
            return false;
        }
    }
    findings.push_back(std::move(finding));
    return true;
}

// A hang has no sites, but its text says where each kernel was.
static std::set<std::string_view> places_in(std::string_view text) {
    constexpr std::string_view kAt = ", at ";
    std::set<std::string_view> places;
    for (size_t at = text.find(kAt); at != std::string_view::npos; at = text.find(kAt, at + 1)) {
        places.insert(text.substr(at, text.find_first_of(";\n", at) - at));
    }
    return places;
}

bool merge_across_runs(Finding& known, const Finding& other) {
    const bool same =
        known.rule == other.rule && known.severity == other.severity &&
        std::is_permutation(known.sites.begin(), known.sites.end(), other.sites.begin(),
                            other.sites.end()) &&
        (!known.sites.empty() || places_in(known.message) == places_in(other.message));
    if (same) {
        add_cores(known.cores, other.cores);
    }
    return same;
}

}  // namespace sunfleck::report
