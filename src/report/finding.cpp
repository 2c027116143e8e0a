#include "report/finding.hpp"

#include <algorithm>

namespace sunfleck::check {

std::string cores_text(const std::vector<unsigned>& cores) {
    std::string text = cores.size() == 1 ? "core " : "cores ";
    for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
        while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) {
            ++last;
        }
        text += (first == 0 ? "" : ", ") + std::to_string(cores[first]);
        text += last == first ? "" : "-" + std::to_string(cores[last]);
    }
    return text;
}

std::string Finding::text() const {
    std::string text = severity == Severity::kError ? "error" : "warning";
    text += " [" + rule + "]" + (cores.empty() ? "" : " on " + cores_text(cores)) + ": " + message;
    for (const Site& site : sites) {
        text += "\n  " + site.actor + (site.action.empty() ? "" : " " + site.action) + " at " +
                site.location.text();
    }
    return fix.empty() ? text : text + "\n  fix: " + fix;
}

Finding finding_of(const engine::Fault& fault, unsigned core) {
    return {.rule = fault.rule,
            .message = fault.message.data(),
            .cores = {core},
            .sites = {{fault.cpu->name(), locate(fault.backtrace)}}};
}

bool add_grouped(std::vector<Finding>& findings, Finding finding) {
    for (Finding& earlier : findings) {
        if (earlier.rule == finding.rule && earlier.sites == finding.sites) {
            std::vector<unsigned>& cores = earlier.cores;
            cores.insert(cores.end(), finding.cores.begin(), finding.cores.end());
            std::sort(cores.begin(), cores.end());
            cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
            return false;
        }
    }
    findings.push_back(std::move(finding));
    return true;
}

}  // namespace sunfleck::check
