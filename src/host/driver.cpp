#include "host/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/os/clock.hpp"
#include "base/progress.hpp"
#include "report/tally.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {
namespace {

using os::coarse_seconds;

constexpr double kSliceSeconds = 0.02;

}  // namespace

Slice::Slice(double left)
    : limit_(coarse_seconds() + left), end_(std::min(limit_, coarse_seconds() + kSliceSeconds)) {}

bool Slice::is_past_limit() const { return coarse_seconds() >= limit_; }

bool Slice::is_over() const { return coarse_seconds() >= end_; }

bool Driver::drive(Work& work) {
    const report::UnfinishedWork unfinished;
    progress::Task task(name_);
    task.show();
    for (;;) {
        const double start = coarse_seconds();
        const Slice slice(wall_limit_ > 0 ? wall_limit_ - wall_seconds_ : INFINITY);
        const Work::Outcome outcome = work.run(slice);
        const bool is_past_limit = slice.is_past_limit();
        wall_seconds_ += coarse_seconds() - start;
        if (work.has_news()) {
            progress::hide();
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
        task.show(fmt::format("running, at {:.6f} s of card time", work.card_seconds()));
    }
}

}  // namespace sunfleck::detail
