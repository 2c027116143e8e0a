// The rule table, and the setting that changes its severities.
#include "report/rules.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <regex>

#include "base/assert.hpp"

namespace sunfleck::report {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

auto is_refused_with(const std::string& words) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(words));
}

auto setting(const std::string& text, Machine machine = Machine::kBlackhole) {
    return [=] { Severities(machine, text); };
}

TEST(RuleTable, RowsAreComplete) {
    const std::regex kebab_case("[a-z0-9]+(-[a-z0-9]+)*");
    for (size_t index = 0; index < kRuleCount; ++index) {
        const RuleRow& row = rule_table::kRows[index];
        SCOPED_TRACE(row.name);
        EXPECT_TRUE(std::regex_match(std::string(row.name), kebab_case));
        EXPECT_EQ(Rule::named(row.name).index(), index) << "two rows have this name";
        EXPECT_TRUE(row.blackhole.occurs() || row.ascend.occurs());
        EXPECT_FALSE(row.meaning.empty() || row.fix.text.empty());
    }
}

TEST(RuleTable, AnUnknownNameIsOurBug) {
    EXPECT_EQ(Rule::find("race"), Rule("race"));
    EXPECT_FALSE(Rule::find("races"));
    EXPECT_THROW(Rule::named("races"), InternalError);
}

TEST(Severities, DefaultsDependOnTheMachine) {
    EXPECT_EQ(Severities(Machine::kBlackhole).of("race"), Severity::kWarning);
    EXPECT_EQ(Severities(Machine::kAscend).of("race"), Severity::kError);
}

TEST(Severities, ABadSettingIsExplained) {
    EXPECT_THAT(setting("race"), is_refused_with("'race' is not RULE=LEVEL"));
    EXPECT_THAT(setting("=off"), is_refused_with("'=off' is not RULE=LEVEL"));
    EXPECT_THAT(setting("race="), is_refused_with("must be error, warn or off"));
    EXPECT_THAT(setting("race=off;assert=off"), is_refused_with("is 'off;assert=off', but"));
    EXPECT_THAT(setting("push_before_barrier=off"), is_refused_with("is 'push-before-barrier'"));
    EXPECT_THAT(setting("outstanding=off"), is_refused_with("is 'transfer-outstanding'"));
}

TEST(Severities, ARuleWithALetterMissingIsSuggested) {
    for (const RuleRow& row : rule_table::kRows) {
        const std::string name(row.name);
        EXPECT_THAT(setting(std::string(name).erase(1, 1) + "=error"),
                    is_refused_with("the nearest is '" + name + "'"));
    }
}

TEST(Severities, WhatEndsARunCannotBeLoweredOnThatMachine) {
    EXPECT_THAT(setting("dst-index=warn"), is_refused_with("Blackhole cannot go on"));
    EXPECT_THAT(setting("misaligned=off", Machine::kAscend),
                is_refused_with("Ascend cannot go on"));
    EXPECT_THAT(setting("hang=off"), is_refused_with("the kernels will not finish"));
    EXPECT_NO_THROW(setting("divide-by-zero=warn,hang=off", Machine::kAscend)());
    EXPECT_NO_THROW(setting("hang=off,hang=error")());

    const Severities either = Severities::for_any_machine("divide-by-zero=warn,misaligned=off");
    EXPECT_EQ(either.of("divide-by-zero"), Severity::kWarning);
    EXPECT_EQ(either.of("misaligned"), Severity::kOff);
    for (const char* fatal : {"hang=off", "deadlock=off", "trap=warn"}) {
        EXPECT_THAT([&] { Severities::for_any_machine(fatal); }, is_refused_with("cannot go on"));
    }
}

TEST(Severities, RandomListsSetWhatTheyNameLastAndNothingElse) {
    const std::pair<std::string, Severity> levels[] = {
        {"error", Severity::kError}, {"warn", Severity::kWarning}, {"off", Severity::kOff}};
    const Severities defaults(Machine::kBlackhole);
    std::mt19937 random(1);
    const auto spaces = [&] { return std::string(random() % 3, ' '); };
    for (int trial = 0; trial < 100; ++trial) {
        std::string text;
        std::map<std::string_view, Severity> expected;
        for (int entry = 0; entry < trial; ++entry) {
            const RuleRow& row = rule_table::kRows[random() % kRuleCount];
            const auto& [word, severity] = levels[row.blackhole.can_go_on() ? random() % 3 : 0];
            text += spaces() + std::string(row.name) + spaces() + "=" + spaces() + word + spaces();
            text += entry + 1 < trial || random() % 2 == 0 ? "," : "";
            expected[row.name] = severity;
        }
        const Severities severities(Machine::kBlackhole, text);
        for (const RuleRow& row : rule_table::kRows) {
            const Rule rule = Rule::named(row.name);
            const bool named = expected.contains(row.name);
            ASSERT_EQ(severities.is_set(rule), named) << text;
            ASSERT_EQ(severities.of(rule), named ? expected[row.name] : defaults.of(rule)) << text;
        }
    }
}

}  // namespace
}  // namespace sunfleck::report
