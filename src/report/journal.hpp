// How a process tells the outside what was found in it.
//
// `sunfleck check` names a file in SUNFLECK_CHECK_JOURNAL, and reads it after the run. Each line is
// a JSON object with one key: "finding", "suspicion", "severity", "input" or "output". The format
// is private. If the file cannot be written, the process says so on stderr and does not exit with
// 0. The counts of report/tally.hpp tell the reader whether the file has all the findings.
#pragma once

#include <span>
#include <string>

#include "report/finding.hpp"

namespace sunfleck::report {

/// Notes a finding. With SUNFLECK_CHECK=1, a process that would now exit with 0 exits with 1.
void record(const Finding& finding);

/// Notes what is a finding only if the outputs turn out to depend on it.
void record_suspicion(const Finding& finding);

/// Notes the severity that the program has set for a rule that `sunfleck check` itself judges.
void record_severity(Rule rule, Severity severity);

enum class Data { kInput, kOutput };

/// Notes a digest of what the host gave or got, so that runs can be compared. `name` says what it
/// is.
void record_data(Data direction, const std::string& name, std::span<const std::byte> bytes);

}  // namespace sunfleck::report
