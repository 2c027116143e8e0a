// What a row of the rule table holds, and the words that rows are written in.
#pragma once

#include <cstdint>
#include <string_view>

namespace sunfleck::report {

enum class Machine : uint8_t { kBlackhole, kAscend };

enum class Severity : uint8_t {
    kOff,      ///< Not reported.
    kNote,     ///< Logged, but no finding: it does not fail a check.
    kWarning,  ///< Reported, and the run goes on.
    kError,    ///< Ends the run.
};

/// Who has to act.
enum class Category : uint8_t { kProgramFault, kNotModelled, kOurBug };

/// How one machine treats a rule.
struct Treatment {
    /// The default. kOff means that the machine does not have the rule.
    Severity severity = Severity::kOff;
    /// Why no run can go on after it. If this is empty, the rule may be lowered.
    std::string_view stops_because;
    /// What a run does that goes on after what is an error by default.
    std::string_view if_lowered;
    /// The case that is an error whatever the setting says.
    std::string_view fatal_case;

    constexpr bool occurs() const { return severity != Severity::kOff; }
    constexpr bool can_go_on() const { return stops_because.empty(); }
};

struct Fix {
    constexpr Fix(const char* general_fix, bool shown = true)
        : text(general_fix), is_shown(shown) {}

    std::string_view text;
    /// Whether a finding that brings no fix of its own gets this one.
    bool is_shown;
};

struct RuleRow {
    std::string_view name;
    Category category = Category::kProgramFault;
    Treatment blackhole;
    Treatment ascend;
    std::string_view meaning;  ///< Markdown, as are the other texts.
    Fix fix;

    constexpr const Treatment& on(Machine machine) const {
        return machine == Machine::kBlackhole ? blackhole : ascend;
    }
};

namespace rule_table {

constexpr Treatment warning(std::string_view fatal_case = {}) {
    return {.severity = Severity::kWarning, .fatal_case = fatal_case};
}
constexpr Treatment note() { return {.severity = Severity::kNote}; }
/// An error that may be lowered.
constexpr Treatment error(std::string_view if_lowered, std::string_view fatal_case = {}) {
    return {.severity = Severity::kError, .if_lowered = if_lowered, .fatal_case = fatal_case};
}
constexpr Treatment fatal(std::string_view because) {
    return {.severity = Severity::kError, .stops_because = because};
}
/// For a rule whose messages say what to do: only the reference shows this fix.
constexpr Fix in_message(const char* general_fix) { return {general_fix, false}; }

inline constexpr Treatment kCrash = fatal("the kernel's code has crashed");
inline constexpr Treatment kNoResult = fatal("the call has no result that the model could give");
inline constexpr Treatment kNoMemory = fatal("the model has no memory at that address");
inline constexpr Treatment kCannotRun = fatal("the instruction cannot be carried out");

}  // namespace rule_table
}  // namespace sunfleck::report
