// What becomes of a finding: its severity, its group, its text and its line in the journal.
#include "report/sink.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/os/files.hpp"

namespace sunfleck::report {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

Finding broken(Rule rule, unsigned core = 0, unsigned line = 7) {
    return {.rule = rule, .message = "oh", .cores = {core}, .sites = {{"reader", {"a.cpp", line}}}};
}

struct LoggingSink {
    explicit LoggingSink(const char* setting, Machine machine = Machine::kBlackhole)
        : sink(Severities(machine, setting),
               [this](const Finding& finding) { logged.push_back(finding.text()); }) {}

    std::vector<std::string> logged;
    Sink sink;
};

TEST(Sink, LogsAWarningOnceForItsLinesAndGroupsTheCores) {
    LoggingSink run("");
    for (const unsigned core : {9, 0, 2, 1, 2}) {
        EXPECT_EQ(run.sink.add(broken("race", core)), Severity::kWarning);
    }
    run.sink.add(broken("race", 3, 8));
    EXPECT_THAT(run.logged, ElementsAre("warning [race] on core 9: oh\n  reader at a.cpp:7",
                                        "warning [race] on core 3: oh\n  reader at a.cpp:8"));
    EXPECT_EQ(cores_text(run.sink.warnings().at(0).cores), "cores 0-2, 9");
    EXPECT_FALSE(run.sink.has_errors());
}

TEST(Sink, KeepsErrorsForTheDriverAndDropsWhatIsOff) {
    LoggingSink run("race=error,assert=off,dst-order=off");
    EXPECT_EQ(run.sink.add(broken("assert")), Severity::kOff);
    EXPECT_FALSE(run.sink.has_errors());
    EXPECT_EQ(run.sink.add(broken("race")), Severity::kError);
    run.sink.add_fatal(broken("dst-order"));
    const std::vector<Finding> errors = run.sink.take_errors();
    ASSERT_EQ(errors.size(), 2U);
    EXPECT_EQ(errors[0].rule, Rule("race"));
    EXPECT_EQ(errors[1].severity, Severity::kError);
    EXPECT_FALSE(run.sink.has_errors());
    EXPECT_THAT(run.logged, IsEmpty());
    EXPECT_THAT(run.sink.warnings(), IsEmpty());
}

TEST(Sink, AMildCaseWarnsUnlessItsRuleIsSet) {
    const auto severity = [](const char* setting) {
        return LoggingSink(setting, Machine::kAscend).sink.add_mild(broken("flag-left-set"));
    };
    EXPECT_EQ(severity(""), Severity::kWarning);
    EXPECT_EQ(severity("flag-left-set=error"), Severity::kError);
    EXPECT_EQ(severity("flag-left-set=off"), Severity::kOff);
}

TEST(Finding, ShowsItsOwnFixOrElseItsRules) {
    Finding finding = broken("private-memory");
    EXPECT_THAT(finding.text(), EndsWith("\n  fix: keep large arrays in a buffer"));
    finding.fix = "its own";
    EXPECT_THAT(finding.text(), EndsWith("a.cpp:7\n  fix: its own"));
    EXPECT_THAT(broken("outside-l1").text(), EndsWith("a.cpp:7"));
}

TEST(Finding, RunsThatMeetARaceInEitherOrderAgree) {
    Finding known = broken("race", 1);
    known.sites.push_back({"writer", {"b.cpp", 2}});
    Finding other = broken("race", 0);
    EXPECT_FALSE(merge_across_runs(known, other));
    other.sites.insert(other.sites.begin(), known.sites[1]);
    EXPECT_TRUE(merge_across_runs(known, other));
    EXPECT_THAT(known.cores, ElementsAre(0, 1));
    other.severity = Severity::kWarning;  // A line can warn, and then end the run.
    EXPECT_FALSE(merge_across_runs(known, other));
}

TEST(Journal, EscapesWhatJsonMustAndReplacesWhatIsNotUtf8) {
    const os::MemoryFile journal;
    Finding finding = broken("race");
    finding.message = "\"é\\\n\x01";
    finding.sites[0].location.file = "caf\xe9.cpp";
    setenv("SUNFLECK_CHECK_JOURNAL", journal.path().c_str(), 1);
    LoggingSink run("assert=off");
    run.sink.add(finding);
    run.sink.add(broken("assert"));
    unsetenv("SUNFLECK_CHECK_JOURNAL");
    EXPECT_EQ(os::read_file(journal.path()),
              R"({"finding":{"severity":"warning","rule":"race","message":"\"é\\\n\u0001",)"
              R"("fix":"","cores":[0],"sites":[{"actor":"reader","action":"",)"
              "\"file\":\"caf\uFFFD.cpp\",\"line\":7}]}}\n");
}

TEST(JournalDeathTest, AFindingThatCannotBeWrittenIsPrintedAndFailsTheProcess) {
    for (const char* path : {"/dev/full", "/dev/null/journal"}) {
        const auto process = [&] {
            setenv("SUNFLECK_CHECK_JOURNAL", path, 1);
            LoggingSink("").sink.add(broken("pages-left"));
            std::exit(0);
        };
        EXPECT_EXIT(process(), testing::ExitedWithCode(1), "cannot write .*journal.*pages-left");
    }
}

}  // namespace
}  // namespace sunfleck::report
