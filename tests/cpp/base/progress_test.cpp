#include "base/progress.hpp"

#include <gtest/gtest.h>

#include <string>
#include <thread>

#include "base/progress_stretch.hpp"

namespace sunfleck::progress {
namespace {

TEST(Stretch, ShortTasksAddUpAndTheTimeBetweenThemDoesNot) {
    Stretch stretch;
    for (int second = 100; second < 108; ++second) {
        EXPECT_FALSE(stretch.is_long());
        stretch.advance(second, false);
        stretch.advance(second + 0.25, true);
    }
    EXPECT_TRUE(stretch.is_long());
    EXPECT_EQ(stretch.start, 100);
}

TEST(Stretch, APauseEndsItButALongTaskDoesNot) {
    Stretch stretch;
    stretch.advance(100, false);
    stretch.runs = 3;
    stretch.advance(160, true);
    stretch.advance(164, false);
    EXPECT_TRUE(stretch.is_long());
    EXPECT_EQ(stretch.runs, 3);
    stretch.advance(170, false);
    EXPECT_FALSE(stretch.is_long());
    EXPECT_EQ(stretch.runs, 0);
    EXPECT_EQ(stretch.start, 170);
}

TEST(Progress, TheLineHasTheTasksOfTheFirstThreadAndNoControls) {
    const Task outer("my\033[2J\xc2\x9b name \xc2\xb5");
    restart(true);
    EXPECT_EQ(current(), "");
    std::jthread([] { Task().show("another's"); }).join();
    Task inner("a later name");
    inner.show("building");
    const std::string line = current();
    EXPECT_EQ(line.substr(line.find(']')), "] my?[2J? name \xc2\xb5: building");
    restart(false);
    EXPECT_EQ(current(), "");
}

}  // namespace
}  // namespace sunfleck::progress
