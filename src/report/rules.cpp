#include "report/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/assert.hpp"
#include "base/spelling.hpp"

namespace sunfleck::report {
namespace {

std::string_view without_spaces(std::string_view text) {
    constexpr std::string_view kSpaces = " \t\n";
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string_view nearest_rule(std::string_view name) {
    // A name that was cut short is nearer to its rule than to any short one.
    const auto distance = [&](const RuleRow& row) {
        const size_t edits = edit_distance(name, row.name);
        return row.name.find(name) != std::string_view::npos ? std::min<size_t>(edits, 2) : edits;
    };
    return std::min_element(
               std::begin(rule_table::kRows), std::end(rule_table::kRows),
               [&](const RuleRow& a, const RuleRow& b) { return distance(a) < distance(b); })
        ->name;
}

std::pair<Rule, Severity> parse_entry(std::string_view entry) {
    const size_t equals = entry.find('=');
    const std::string_view name = without_spaces(entry.substr(0, equals));
    if (equals == std::string_view::npos || name.empty()) {
        throw std::invalid_argument(
            fmt::format("rules: '{}' is not RULE=LEVEL; write a list such as "
                        "push-before-barrier=error,race=off",
                        entry));
    }
    const std::optional<Rule> rule = Rule::find(name);
    if (!rule) {
        throw std::invalid_argument(fmt::format("rules: there is no rule '{}'; the nearest is '{}'",
                                                name, nearest_rule(name)));
    }
    const std::string_view level = without_spaces(entry.substr(equals + 1));
    if (level != "error" && level != "warn" && level != "off") {
        throw std::invalid_argument(fmt::format(
            "rules: the level of {} is '{}', but must be error, warn or off", name, level));
    }
    return {*rule, level == "error"  ? Severity::kError
                   : level == "warn" ? Severity::kWarning
                                     : Severity::kOff};
}

/// With no machine, the one that is most lenient about the rule.
Machine machine_for(const RuleRow& row, std::optional<Machine> machine) {
    const bool only_ascend_goes_on =
        row.ascend.occurs() && row.ascend.can_go_on() && !row.blackhole.can_go_on();
    return machine.value_or(!row.blackhole.occurs() || only_ascend_goes_on ? Machine::kAscend
                                                                           : Machine::kBlackhole);
}

}  // namespace

std::optional<Rule> Rule::find(std::string_view name) {
    const uint16_t index = index_of(name);
    return index < kRuleCount ? std::optional(Rule(index)) : std::nullopt;
}

Rule Rule::named(std::string_view name) {
    const uint16_t index = index_of(name);
    if (index == kRuleCount) {
        base::fail_assertion("a rule of the table", __FILE__, __LINE__,
                             fmt::format(", and has '{}'", name));
    }
    return Rule(index);
}

Severities::Severities(Machine machine, std::string_view setting)
    : Severities(std::optional(machine), setting) {}

Severities Severities::for_any_machine(std::string_view setting) { return {std::nullopt, setting}; }

Severities::Severities(std::optional<Machine> machine, std::string_view setting) {
    while (!setting.empty()) {
        const size_t length = std::min(setting.find(','), setting.size());
        if (const std::string_view entry = without_spaces(setting.substr(0, length));
            !entry.empty()) {
            const auto [rule, severity] = parse_entry(entry);
            severities_[rule.index()] = severity;
            is_set_[rule.index()] = true;
        }
        setting.remove_prefix(std::min(length + 1, setting.size()));
    }
    for (size_t index = 0; index < kRuleCount; ++index) {
        const RuleRow& row = rule_table::kRows[index];
        const Machine judge = machine_for(row, machine);
        const Treatment& treatment = row.on(judge);
        if (!is_set_[index]) {
            // Should a machine report a rule that the table denies it, that must not go unseen.
            severities_[index] = treatment.occurs() ? treatment.severity : Severity::kError;
        } else if (severities_[index] != Severity::kError && !treatment.can_go_on()) {
            throw std::invalid_argument(fmt::format(
                "rules: {} must stay an error, because a run on {} cannot go on after it: {}",
                row.name, judge == Machine::kBlackhole ? "Blackhole" : "Ascend",
                treatment.stops_because));
        }
    }
}

}  // namespace sunfleck::report
