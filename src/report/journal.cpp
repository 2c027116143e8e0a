#include "report/journal.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string_view>
#include <system_error>

#include "base/settings.hpp"
#include "report/exit_status.hpp"
#include "report/line_file.hpp"
#include "report/tally.hpp"

namespace sunfleck::report {
namespace {

using Json = nlohmann::ordered_json;

std::optional<std::string> journal_path() { return settings::Values().find<"check_journal">(); }

Json json_of(const Finding& finding) {
    Json sites = Json::array();
    for (const Site& site : finding.sites) {
        sites.push_back({{"actor", site.actor},
                         {"action", site.action},
                         {"file", site.location.file},
                         {"line", site.location.line}});
        for (const SourceLocation& caller : site.callers) {
            sites.back()["callers"].push_back({{"file", caller.file}, {"line", caller.line}});
        }
    }
    return {{"severity", name_of(finding.severity)},
            {"rule", finding.rule.name()},
            {"message", finding.message},
            {"fix", finding.shown_fix()},
            {"cores", finding.cores},
            {"sites", sites}};
}

void append_entry(const std::string& path, const char* key, const Json& value) {
    // A file's name need not be UTF-8.
    const std::string line =
        Json{{key, value}}.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    try {
        LineFile(path).append(line);
    } catch (const std::system_error& error) {
        tally(&Counts::lost);
        // Not fmt::print, which throws if stderr is as full as the journal.
        std::fputs(fmt::format("sunfleck: cannot write the check's journal {}: {}. It lacks {}",
                               path, error.code().message(), line)
                       .c_str(),
                   stderr);
        fail_at_exit();
    }
}

}  // namespace

void record(const Finding& finding) {
    tally(finding.severity == Severity::kError ? &Counts::errors : &Counts::warnings);
    if (const auto path = journal_path()) {
        append_entry(*path, "finding", json_of(finding));
    } else if (settings::Values().get<"check">()) {
        fail_at_exit();
    }
}

void record_suspicion(const Finding& finding) {
    if (const auto path = journal_path()) {
        append_entry(*path, "suspicion", json_of(finding));
    }
}

void record_severity(Rule rule, Severity severity) {
    if (const auto path = journal_path()) {
        append_entry(*path, "severity", Json::array({rule.name(), name_of(severity)}));
    }
}

void record_data(Data direction, const std::string& name, std::span<const std::byte> bytes) {
    if (const auto path = journal_path()) {
        const size_t digest = std::hash<std::string_view>{}(
            {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        append_entry(*path, direction == Data::kInput ? "input" : "output",
                     Json::array({name, digest}));
    }
}

}  // namespace sunfleck::report
