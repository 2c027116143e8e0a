#include "ascend/chip/findings.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "base/assert.hpp"
#include "base/debugger.hpp"
#include "report/debugger_stops.hpp"

namespace sunfleck::ascend {
namespace {

/// Every core of every launch may find the same, and a look-up takes a process.
report::CallChain chain_of(const sim::Backtrace& backtrace) {
    static std::mutex mutex;
    // A launch's thread may still run while the program exits.
    static auto& known = *new std::map<decltype(backtrace.frames), report::CallChain>;
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = known.try_emplace(backtrace.frames);
    if (is_new) {
        entry->second = report::call_chains({&backtrace, 1})[0];
    }
    return entry->second;
}

}  // namespace

report::Site site_of(const std::string& actor, const std::string& action, const Label& label) {
    return {actor, {label.site.file, label.site.line}, fmt::format("{} ({})", action, label.name)};
}

report::Finding refusal_of(const Label& label, report::Rule rule, std::string_view why) {
    return {.rule = rule,
            .message = fmt::format("{}: {}", label.name, why),
            .sites = {{label.name, {label.site.file, label.site.line}}}};
}

report::Finding finding_of(const Label& label, const Overrun& overrun) {
    const auto& [space, at, writes, tensor, start] = overrun;
    const std::string edge =
        at.offset < tensor.begin ? fmt::format("begins {} bytes later", tensor.begin - at.offset)
        : start == tensor.end    ? "ends at the address given"
        : start > tensor.end
            ? fmt::format("ends {} bytes before the address given", start - tensor.end)
            : fmt::format("ends {} bytes after the address given", tensor.end - start);
    report::Finding finding = refusal_of(
        label, "beyond-buffer",
        fmt::format("it {} {}, but that tensor, of {} bytes, {}", writes ? "writes" : "reads",
                    describe(space, at), std::max(tensor.end - tensor.begin, 0), edge));
    if (at.offset < tensor.begin || start >= tensor.end) {
        finding.fix = "check the index: it counts elements of the tensor's present type";
    }
    return finding;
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
    if (debugger::is_attached()) {
        const bool is_mild = finding.severity == report::Severity::kWarning;
        report::stop_debugger_at(finding,
                                 is_mild ? finding.severity : severities_.of(finding.rule));
    }
    if (report::add_grouped(kept_, std::move(finding))) {
        backtraces_.emplace_back().capture();
    }
}

std::vector<report::Finding> Findings::take() {
    for (size_t index = 0; index < kept_.size(); ++index) {
        const report::CallChain chain = chain_of(backtraces_[index]);
        // A pipe may run an instruction during a later call, whose stack says nothing of it.
        const report::SourceLocation shown = report::shown_line(chain);
        const auto site = std::ranges::find_if(kept_[index].sites, [&](const report::Site& each) {
            return each.location.line == shown.line &&
                   std::filesystem::path(each.location.file).filename() ==
                       std::filesystem::path(shown.file).filename();
        });
        if (site != kept_[index].sites.end()) {
            site->callers = report::callers_in(chain);
        }
    }
    backtraces_.clear();
    return std::exchange(kept_, {});
}

}  // namespace sunfleck::ascend
