#include "base/settings.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <set>

#include "sunfleck/settings.hpp"

namespace sunfleck::settings {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Sets a variable, or with null unsets it, until the end of the scope.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* text) : name_(name) {
        if (const char* before = std::getenv(name)) {
            before_ = before;
        }
        put(text);
    }
    ~ScopedVariable() { put(before_ ? before_->c_str() : nullptr); }

private:
    void put(const char* text) const { text != nullptr ? setenv(name_, text, 1) : unsetenv(name_); }

    const char* name_;
    std::optional<std::string> before_;
};

auto refuses_setting(const std::string& words) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(words));
}

TEST(Settings, EveryRowHasItsOwnNameAndADefaultThatItAllows) {
    std::set<std::string_view> names;
    for (const Row& row : kTable) {
        EXPECT_TRUE(names.insert(row.name).second) << row.name;
        const ScopedVariable unset(variable_of(row), nullptr);
        const std::string text = Values().text_of(row).first;
        if (!text.empty()) {
            EXPECT_NO_THROW(check(row.name, text, row.name));
        } else {
            EXPECT_TRUE(row.kind == Kind::kText || row.kind == Kind::kPath) << row.name;
            EXPECT_TRUE(row.reach == Reach::kPrivate || !row.default_help.empty()) << row.name;
        }
    }
}

TEST(Settings, EachFieldReachesItsRow) {
    const Values values({.threads = 3,
                         .numerics = "fast",
                         .cache = "/a b",
                         .cache_mb = 0.25,
                         .cxx = "c++ -w",
                         .wall_limit = 1e-9,
                         .isa = "baseline",
                         .horizon = 5,
                         .check = true,
                         .schedule = UINT32_MAX,
                         .rules = "race=off"},
                        kBlackhole);
    EXPECT_EQ(values.get<"threads">(), 3U);
    EXPECT_EQ(values.get<"numerics">(), "fast");
    EXPECT_EQ(values.get<"cache">(), "/a b");
    EXPECT_EQ(values.get<"cache_mb">(), 0.25);
    EXPECT_EQ(values.get<"cxx">(), "c++ -w");
    EXPECT_EQ(values.get<"wall_limit">(), 1e-9);
    EXPECT_EQ(values.get<"isa">(), "baseline");
    EXPECT_EQ(values.get<"horizon">(), 5U);
    EXPECT_TRUE(values.get<"check">());
    EXPECT_EQ(values.get<"schedule">(), UINT32_MAX);
    EXPECT_EQ(values.get<"rules">(), "race=off");
}

TEST(Settings, AFieldKeepsEveryBitOfANumber) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
        const double seconds = std::exp(std::uniform_real_distribution(-40.0, 20.0)(random));
        EXPECT_EQ(Values({.wall_limit = seconds}, kBlackhole).get<"wall_limit">(), seconds);
    }
}

TEST(Settings, TheProgramWinsThenOurVariableThenTheOtherThenTheDefault) {
    const ScopedVariable home("XDG_CACHE_HOME", "/caches");
    const ScopedVariable empty("SUNFLECK_CACHE", "");
    const ScopedVariable none("KMR_CACHE", nullptr);
    EXPECT_EQ(Values().get<"cache">(), "/caches/sunfleck");
    EXPECT_EQ(Values().find<"cache">(), std::nullopt);
    const ScopedVariable other("KMR_CACHE", "/other");
    EXPECT_EQ(Values().get<"cache">(), "/other");
    EXPECT_EQ(Values().spelling<"cache">(), "KMR_CACHE");
    const ScopedVariable ours("SUNFLECK_CACHE", "/ours");
    EXPECT_EQ(Values().get<"cache">(), "/ours");
    EXPECT_EQ(Values({.by_name = {{"cache", "/given"}}}, kBlackhole).get<"cache">(), "/given");
}

TEST(Settings, APinnedCopyKeepsWhatHeldWhenItWasMade) {
    const ScopedVariable horizon("SUNFLECK_HORIZON", "7");
    const ScopedVariable threads("SUNFLECK_THREADS", "9");
    const ScopedVariable numerics("SUNFLECK_NUMERICS", nullptr);
    const Values pinned = Values({.threads = 3}, kBlackhole).pinned();
    const ScopedVariable later_horizon("SUNFLECK_HORIZON", "8");
    const ScopedVariable later_numerics("SUNFLECK_NUMERICS", "fast");
    EXPECT_EQ(pinned.get<"threads">(), 3U);
    EXPECT_EQ(pinned.get<"horizon">(), 7U);
    EXPECT_EQ(pinned.get<"numerics">(), "card");
}

TEST(Settings, AWholeNumberMayBeWrittenInAnyFormThatIsOne) {
    for (const char* text : {"16", " 16", "+16", "16.0", "1.6e1", "0x10"}) {
        const ScopedVariable variable("SUNFLECK_HORIZON", text);
        EXPECT_EQ(Values().get<"horizon">(), 16U) << text;
    }
    for (const char* text : {"0", "513", "1.5", "16x", "1,5", " ", "nan", "inf", "4294967312"}) {
        const ScopedVariable variable("SUNFLECK_HORIZON", text);
        EXPECT_THAT([] { Values().get<"horizon">(); },
                    refuses_setting("the setting SUNFLECK_HORIZON is '" + std::string(text) +
                                    "'; it must be a whole number from 1 to 512"));
    }
}

TEST(Settings, NothingThatIsGivenByNameIsIgnored) {
    const auto open = [](const Settings& given, Machine machine = kBlackhole) {
        return [=] { const Values values(given, machine); };
    };
    EXPECT_THAT(open({.by_name = {{"thread", "1"}}}), refuses_setting("there are threads,"));
    EXPECT_THAT(open({.threads = 1, .by_name = {{"threads", "2"}}}), refuses_setting("once"));
    EXPECT_THAT(open({.by_name = {{"profile", "a"}}}), refuses_setting("SUNFLECK_PROFILE"));
    EXPECT_THAT(open({.horizon = 1}, kAscend), refuses_setting("nothing to the Ascend core"));
}

}  // namespace
}  // namespace sunfleck::settings
