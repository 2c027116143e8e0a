#include "blackhole/chip/kernel_output.hpp"

#include <mutex>
#include <set>

#include "base/debugger.hpp"
#include "report/debugger_stops.hpp"

namespace sunfleck::blackhole {

void UnlocatedFinding::add_site(std::string actor, const sim::Backtrace& backtrace,
                                std::string action) {
    finding.sites.push_back({std::move(actor), {}, std::move(action)});
    backtraces.push_back(backtrace);
}

void UnlocatedFinding::add_site(std::string actor, uintptr_t code, std::string action) {
    sim::Backtrace backtrace;
    backtrace.push(code);
    add_site(std::move(actor), backtrace, std::move(action));
}

std::vector<report::Finding> locate(std::vector<UnlocatedFinding> findings) {
    std::vector<sim::Backtrace> backtraces;
    for (const UnlocatedFinding& unlocated : findings) {
        backtraces.insert(backtraces.end(), unlocated.backtraces.begin(),
                          unlocated.backtraces.end());
    }
    const std::vector<report::CallChain> chains = report::call_chains(backtraces);
    auto chain = chains.begin();
    std::vector<report::Finding> located;
    for (UnlocatedFinding& unlocated : findings) {
        for (report::Site& site : unlocated.finding.sites) {
            site.place(*chain++);
        }
        report::add_grouped(located, std::move(unlocated.finding));
    }
    return located;
}

void stop_debugger_at(const UnlocatedFinding& found, report::Severity severity,
                      decltype(locate)& look_up) {
    if (!debugger::is_attached()) {
        return;
    }
    // Every core may find the same, and a look-up takes a process.
    static std::mutex mutex;
    static std::set<std::pair<size_t, decltype(sim::Backtrace::frames)>> seen;
    if (const std::lock_guard lock(mutex);
        !seen.emplace(found.finding.rule.index(), found.backtraces.front().frames).second) {
        return;
    }
    for (report::Finding& finding : look_up({found})) {
        report::stop_debugger_at(std::move(finding), severity);
    }
}

}  // namespace sunfleck::blackhole
