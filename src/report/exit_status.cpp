#include "report/exit_status.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/os/files.hpp"
#include "base/settings.hpp"
#include "report/tally.hpp"

namespace sunfleck::report {
namespace {

struct Watch {
    pid_t process = getpid();
    bool is_outermost = !Tally::is_any_kept();
    Tally tally;
    std::string tallies = tally.with_the_others();
};

Watch* own_watch = nullptr;
/// Not a flag, which a forked child would inherit.
std::atomic<pid_t> failing_process{0};

void say_why(const std::string& reason) {
    std::fputs(fmt::format("sunfleck: the check fails: {}\n", reason).c_str(), stderr);
}

/// The compiler drivers, which load this library too.
bool is_our_own_program() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path() ==
           os::installation_prefix() / "bin";
}

[[gnu::constructor]] void start_watching() {
    on_exit(
        [](int status, void*) {
            if (exit_status_for(status) != status) {
                std::exit(1);  // glibc goes on with the remaining handlers.
            }
        },
        nullptr);
    try {
        const settings::Values values;
        if (values.get<"check">() && !values.find<"check_journal">() && !is_our_own_program()) {
            own_watch = new Watch;
            own_watch->tally.join();
            setenv("SUNFLECK_CHECK_TALLIES", own_watch->tallies.c_str(), 1);
            at_quick_exit([] {
                if (exit_status_for(0) != 0) {
                    std::_Exit(1);
                }
            });
        }
    } catch (const std::invalid_argument&) {
        // The first session refuses the value.
    } catch (const std::exception& error) {
        say_why(error.what());
        fail_at_exit();
    }
}

}  // namespace

void fail_at_exit() { failing_process = getpid(); }

int exit_status_for(int status) {
    if (status % 256 != 0) {
        return status;
    }
    if (failing_process == getpid()) {
        return 1;
    }
    if (own_watch == nullptr || own_watch->process != getpid()) {
        return status;
    }
    const Counts counts = own_watch->tally.counts();
    if (counts.warnings + counts.errors != 0) {
        say_why("there was a finding, which `sunfleck check` lists");
        return 1;
    }
    const std::vector<std::string> gaps =
        own_watch->is_outermost ? counts.gaps() : std::vector<std::string>{};
    for (const std::string& gap : gaps) {
        say_why(gap);
    }
    return gaps.empty() ? status : 1;
}

void keep_exit_status() { own_watch = nullptr; }

std::optional<std::string> own_tallies() {
    return own_watch != nullptr ? std::optional(own_watch->tallies) : std::nullopt;
}

}  // namespace sunfleck::report
