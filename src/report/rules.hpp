// A rule of the table, and the severity that a run gives to each.
#pragma once

#include <array>
#include <iterator>
#include <optional>
#include <string_view>

#include "report/rule_table.hpp"
#include "sunfleck/export.hpp"

namespace sunfleck::report {

inline constexpr size_t kRuleCount = std::size(rule_table::kRows);

/// Never defined: the compiler's error for a misspelt rule names this function.
void no_row_of_rule_table_hpp_has_this_name();

/// A row of the table. A string literal converts to it, and compiles only if it names a rule.
class Rule {
public:
    consteval Rule(const char* name) : index_(index_of(name)) {
        if (index_ == kRuleCount) {
            no_row_of_rule_table_hpp_has_this_name();
        }
    }
    SUNFLECK_API static std::optional<Rule> find(std::string_view name);
    /// For a name that our own code passes at run time. Throws InternalError if it is no rule's.
    static Rule named(std::string_view name);

    constexpr size_t index() const { return index_; }
    constexpr const RuleRow& row() const { return rule_table::kRows[index_]; }
    constexpr std::string_view name() const { return row().name; }
    bool operator==(const Rule&) const = default;

private:
    constexpr explicit Rule(uint16_t index) : index_(index) {}

    static constexpr uint16_t index_of(std::string_view name) {
        uint16_t index = 0;
        while (index < kRuleCount && rule_table::kRows[index].name != name) {
            ++index;
        }
        return index;
    }

    uint16_t index_;
};

/// The table's severities for one machine, with the changes of the setting `rules`.
class Severities {
public:
    /// `setting` is a list such as "push-before-barrier=error, race=off", in which the last entry
    /// for a rule counts. It may name rules of the other machine. Throws std::invalid_argument if
    /// it is malformed, or lowers a rule after which `machine` cannot go on.
    explicit Severities(Machine machine, std::string_view setting = {});
    /// For a caller that does not know the machine yet: it refuses only what every machine with
    /// that rule would.
    SUNFLECK_API static Severities for_any_machine(std::string_view setting);

    Severity of(Rule rule) const { return severities_[rule.index()]; }
    /// Whether the setting names the rule.
    bool is_set(Rule rule) const { return is_set_[rule.index()]; }

private:
    Severities(std::optional<Machine> machine, std::string_view setting);

    std::array<Severity, kRuleCount> severities_{};
    std::array<bool, kRuleCount> is_set_{};
};

}  // namespace sunfleck::report
