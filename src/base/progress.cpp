#include "base/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "base/os/clock.hpp"
#include "base/os/process.hpp"
#include "base/progress_stretch.hpp"

namespace sunfleck::progress {
namespace {

/// Each of a model's short runs takes the line away, so it must come back sooner than it changes.
constexpr double kSecondsBeforeReturn = 0.001;
constexpr double kSecondsBetweenChanges = 0.1;
/// How long `current` outlasts the last task, which bridges the program's own work between two.
constexpr double kLingerSeconds = 1;

struct Line {
    std::mutex mutex;
    /// Oldest first. The thread of the first has the line.
    std::vector<const Task*> tasks;
    Stretch stretch;
    std::string text;
    double changed_at = 0;
    bool is_drawn = false;

    void advance() { stretch.advance(os::coarse_seconds(), !tasks.empty()); }

    bool is_due() const {
        return stretch.is_long() && stretch.latest - changed_at >=
                                        (is_drawn ? kSecondsBetweenChanges : kSecondsBeforeReturn);
    }

    void erase() {
        if (std::exchange(is_drawn, false)) {
            std::fputs("\033[K", stderr);
        }
    }

    std::string with_totals(double now) const {
        const auto counted = [](uint64_t count, const char* noun, const char* rest) {
            return count == 0
                       ? ""
                       : fmt::format(", {} {}{}{}", count, noun, count == 1 ? "" : "s", rest);
        };
        return fmt::format("[{:.0f} s{}{}] {}", now - stretch.start,
                           counted(stretch.runs, "run", ""),
                           counted(stretch.kernels_built, "kernel", " built"), text);
    }
};

/// A child must not touch the line at all: it may have inherited a locked mutex.
std::atomic<bool> is_forked_child{false};

[[gnu::constructor]] void watch_for_forks() {
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
}

Line& the_line() {
    // Never destroyed: kernels may still run while the process exits.
    static Line& line = *new Line;
    return line;
}

template <class Action>
void with_line(const Action& action) {
    if (!is_forked_child) {
        Line& line = the_line();
        const std::lock_guard lock(line.mutex);
        action(line);
    }
}

/// So that a user's name cannot steer the terminal. In UTF-8, C2 80 to C2 9F are controls too.
std::string without_controls(std::string text) {
    for (size_t at = 0; at < text.size(); ++at) {
        if (const auto byte = static_cast<unsigned char>(text[at]); byte < 0x20 || byte == 0x7f) {
            text[at] = '?';
        } else if (byte == 0xc2 && (static_cast<unsigned char>(text[at + 1]) & 0xe0) == 0x80) {
            text.replace(at, 2, "?");
        }
    }
    return text;
}

}  // namespace

Task::Task(std::string name) : name_(std::move(name)) {
    with_line([&](Line& line) {
        line.advance();
        line.tasks.push_back(this);
    });
}

Task::~Task() {
    with_line([&](Line& line) {
        line.advance();
        if (line.tasks.front() == this) {
            line.erase();
        }
        std::erase(line.tasks, this);
    });
}

void Task::show(std::string state) {
    with_line([&](Line& line) {
        state_ = std::move(state);
        line.advance();
        if (line.tasks.front()->thread_ != thread_ || !line.is_due()) {
            return;
        }
        std::vector<std::string_view> parts;
        bool is_named = false;
        for (const Task* task : line.tasks) {
            if (task->thread_ == thread_) {
                if (!task->name_.empty() && !std::exchange(is_named, true)) {
                    parts.emplace_back(task->name_);
                }
                parts.emplace_back(task->state_);
            }
        }
        std::erase(parts, "");
        line.text = without_controls(fmt::format("{}", fmt::join(parts, ": ")));
        line.changed_at = line.stretch.latest;
        if (has_terminal()) {
            // Saves the cursor, turns wrapping off, erases the old text, and then undoes the first
            // two.
            std::fputs(fmt::format("\0337\033[?7l\033[K {}\033[?7h\0338",
                                   line.with_totals(line.changed_at))
                           .c_str(),
                       stderr);
            line.is_drawn = true;
        }
    });
}

void hide() {
    with_line([](Line& line) { line.erase(); });
}

void count_run() {
    with_line([](Line& line) {
        line.advance();
        ++line.stretch.runs;
    });
}

void count_kernel_built() {
    with_line([](Line& line) { ++line.stretch.kernels_built; });
}

void restart(bool is_long) {
    with_line([&](Line& line) {
        const double now = os::coarse_seconds();
        line.stretch = {now, now, is_long ? Stretch::kLongSeconds : 0};
        line.text.clear();
        line.changed_at = 0;
    });
}

std::string current() {
    std::string text;
    with_line([&](const Line& line) {
        const double now = os::coarse_seconds();
        const bool goes_on = !line.tasks.empty() || now - line.stretch.latest < kLingerSeconds;
        if (line.stretch.is_long() && goes_on && line.changed_at >= line.stretch.start) {
            text = line.with_totals(now);
        }
    });
    return text;
}

bool has_terminal() {
    // What goes into a pipe may come out on this terminal, at any moment. And the terminal
    // that a Jupyter kernel gives its shell commands cannot move its cursor.
    struct stat output {};
    return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
           !(fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode)) &&
           os::foreign_variable("TERM") != "dumb" && os::foreign_variable("CI").empty() &&
           os::foreign_variable("JPY_PARENT_PID").empty() && !os::is_being_debugged();
}

}  // namespace sunfleck::progress
