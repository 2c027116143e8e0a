#include "report/debugger_stops.hpp"

#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/debugger.hpp"

namespace sunfleck::report {
namespace {

bool is_new_to_debugger(const Finding& finding) {
    static std::mutex mutex;
    // A launch's thread may still run while the program exits.
    static auto& seen = *new std::set<std::pair<size_t, std::string>>;
    const std::lock_guard lock(mutex);
    return seen
        .emplace(finding.rule.index(),
                 finding.sites.empty() ? finding.message : finding.sites[0].location.text())
        .second;
}

void stop_with(const nlohmann::ordered_json& facts, const std::string& text) {
    debugger::stop_for(
        facts.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n" + text);
}

}  // namespace

void stop_debugger_at(Finding finding, Severity severity) {
    if (severity == Severity::kOff || severity == Severity::kNote || !is_new_to_debugger(finding)) {
        return;
    }
    finding.severity = severity;
    nlohmann::ordered_json facts{{"rule", finding.rule.name()}, {"cores", finding.cores}};
    if (!finding.sites.empty()) {
        const Site& site = finding.sites[0];
        facts.update(
            {{"actor", site.actor}, {"file", site.location.file}, {"line", site.location.line}});
    }
    stop_with(facts, finding.text());
}

void stop_debugger_at_hang(unsigned core, std::string_view actor, const std::string& whereabouts) {
    stop_with({{"cores", nlohmann::ordered_json::array({core})}, {"actor", actor}},
              "The kernels have not finished:" + whereabouts);
}

}  // namespace sunfleck::report
