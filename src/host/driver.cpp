#include "host/driver.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <utility>

#include "report/tally.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {
namespace {

constexpr double kSliceSeconds = 0.02;
constexpr double kSecondsBeforeProgress = 2;
constexpr double kSecondsBetweenProgress = 0.2;

double coarse_seconds() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// A line on the terminal that rewrites itself during a long wait, and is gone after it.
class ProgressLine {
public:
    ~ProgressLine() { clear(); }

    void show(const std::string& name, double card_seconds) {
        const double waited = coarse_seconds() - start_;
        if (waited >= next_ && isatty(STDERR_FILENO) != 0) {
            std::fputs(fmt::format("\r\033[K{}: {:.6f} s of card time; waiting for {:.0f} s", name,
                                   card_seconds, waited)
                           .c_str(),
                       stderr);
            next_ = waited + kSecondsBetweenProgress;
            shown_ = true;
        }
    }

    void clear() {
        if (std::exchange(shown_, false)) {
            std::fputs("\r\033[K", stderr);
        }
    }

private:
    const double start_ = coarse_seconds();
    double next_ = kSecondsBeforeProgress;
    bool shown_ = false;
};

}  // namespace

Slice::Slice(double left)
    : limit_(coarse_seconds() + left), end_(std::min(limit_, coarse_seconds() + kSliceSeconds)) {}

bool Slice::is_past_limit() const { return coarse_seconds() >= limit_; }

bool Slice::is_over() const { return coarse_seconds() >= end_; }

bool Driver::drive(Work& work) {
    const report::UnfinishedWork unfinished;
    ProgressLine progress;
    for (;;) {
        const double start = coarse_seconds();
        const Slice slice(wall_limit_ > 0 ? wall_limit_ - wall_seconds_ : INFINITY);
        const Work::Outcome outcome = work.run(slice);
        const bool is_past_limit = slice.is_past_limit();
        wall_seconds_ += coarse_seconds() - start;
        if (work.has_news()) {
            progress.clear();
            work.publish();
        }
        if (outcome == Work::Outcome::kDone) {
            return true;
        }
        if (is_past_limit) {
            throw WallLimitExceeded(
                fmt::format("{}: the run passed its wall limit (SUNFLECK_WALL_LIMIT) of {:.10g} s, "
                            "at {:.10g} s of card time{}",
                            name_, wall_limit_, work.card_seconds(), work.whereabouts()));
        }
        if (outcome == Work::Outcome::kStalled) {
            return false;
        }
        if (on_wait_) {
            on_wait_();
        }
        progress.show(name_, work.card_seconds());
    }
}

}  // namespace sunfleck::detail
