#include "acl/launch.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "ascend/card.hpp"
#include "ascend/observe/recorder.hpp"
#include "report/journal.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck::ascend {
namespace {

/// More findings than this are nearly always consequences of the first.
constexpr size_t kMostFindingsShown = 4;

struct ReportedPipe {
    const char* name;
    bool cube;
    pipe_t pipe;
};
constexpr ReportedPipe kReportedPipes[] = {
    {"MTE2", true, PIPE_MTE2},  {"MTE1", true, PIPE_MTE1},         {"M", true, PIPE_M},
    {"FIX", true, PIPE_FIX},    {"VECTOR_MTE2", false, PIPE_MTE2}, {"V", false, PIPE_V},
    {"MTE3", false, PIPE_MTE3},
};

struct ThreadState {
    Settings settings;
    std::optional<Report> last_report;
    std::vector<check::Finding> warned;
};

ThreadState& thread_state() {
    thread_local ThreadState state;
    return state;
}

bool survives_zero_divisor(const Settings& settings) {
    const char* variable = std::getenv("SUNFLECK_ASCEND_ZERO_DIVISOR");
    const std::string choice = variable != nullptr ? variable : "";
    if (!is_any(choice, "", "warn", "error")) {
        throw std::invalid_argument("SUNFLECK_ASCEND_ZERO_DIVISOR is '" + choice +
                                    "', but must be warn or error");
    }
    return settings.survive_zero_divisor || choice == "warn";
}

[[noreturn]] void fail(const std::vector<check::Finding>& findings) {
    std::string message;
    std::vector<uint32_t> cores;
    for (size_t index = 0; index < findings.size(); ++index) {
        if (index < kMostFindingsShown) {
            message += (index == 0 ? "" : "\n") + findings[index].text();
        }
        if (findings[index].severity == check::Severity::kError) {
            cores.insert(cores.end(), findings[index].cores.begin(), findings[index].cores.end());
        }
    }
    if (findings.size() > kMostFindingsShown) {
        message += text("\nand %zu more", findings.size() - kMostFindingsShown);
    }
    std::sort(cores.begin(), cores.end());
    cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
    throw KernelFailed(message, cores);
}

std::vector<Span> timeline_of(const Timing& timing, const Chip& chip) {
    std::vector<Span> timeline;
    timeline.reserve(timing.spans().size());
    const auto microseconds = [&](double cycles) {
        return cost::kLaunchMicroseconds + cycles / chip.megahertz;
    };
    for (const Timing::Span& span : timing.spans()) {
        timeline.push_back({span.core / kCoresPerBlock,
                            static_cast<int>(span.core % kCoresPerBlock) - 1, kPipeNames[span.pipe],
                            span.label.name + (span.flag < 0 ? "" : " " + describe_flag(span.flag)),
                            span.waits, span.label.site.file, span.label.site.line,
                            microseconds(span.start), microseconds(span.end)});
    }
    std::stable_sort(timeline.begin(), timeline.end(), [](const Span& a, const Span& b) {
        return a.start_microseconds < b.start_microseconds;
    });
    return timeline;
}

Report report_of(const Timing& timing, const Chip& chip, uint32_t blocks) {
    Report report{.chip = chip.name,
                  .bytes_read = timing.traffic().read_bytes,
                  .bytes_read_from_l2 = timing.traffic().read_hit_bytes,
                  .bytes_written = timing.traffic().written_bytes,
                  .timeline = timeline_of(timing, chip),
                  .timeline_left_out = timing.spans_left_out()};
    for (uint32_t core = 0; core < blocks * kCoresPerBlock; ++core) {
        const double end = timing.end_of(core) / chip.megahertz;
        report.microseconds = std::max(report.microseconds, cost::kLaunchMicroseconds + end);
        if (is_cube(core)) {
            report.core_microseconds.push_back(end);
        }
        for (const auto& [name, cube, pipe] : kReportedPipes) {
            if (cube == is_cube(core)) {
                report.busy[name] +=
                    timing.busy(core, pipe) / chip.megahertz / (cube ? blocks : 2 * blocks);
            }
        }
    }
    return report;
}

}  // namespace

const Chip& chip_for(const Settings& settings, int64_t cores) {
    const char* variable = std::getenv("SUNFLECK_ASCEND_CHIP");
    const std::string name =
        settings.chip.empty() && variable != nullptr ? variable : settings.chip;
    const auto* chip = std::find_if(kChips.begin(), kChips.end(), [&](const Chip& candidate) {
        return name.empty() ? candidate.blocks >= std::min<int64_t>(cores, kMaxBlocks)
                            : name == candidate.name;
    });
    if (chip == kChips.end()) {
        throw std::invalid_argument(
            (settings.chip.empty() ? "SUNFLECK_ASCEND_CHIP" : "the chip") +
            (" is '" + name + "', but must be 910B1, 910B2, 910B3 or 910B4"));
    }
    if (cores < 1 || cores > chip->blocks) {
        throw std::invalid_argument(
            text("a launch on the %s takes 1 to %u cube cores, not %" PRId64, chip->name,
                 chip->blocks, cores));
    }
    return *chip;
}

Report run(const detail::KernelEntry& entry, uint32_t cores, std::vector<Allocation> allocations,
           const Settings& settings) {
    if (engine::Cpu::current() != nullptr) {
        throw std::logic_error("a kernel cannot launch another");
    }
    const Chip& chip = chip_for(settings, cores);
    const auto workers =
        static_cast<unsigned>(sunfleck::detail::host::thread_count(settings.threads, cores));
    std::optional<Recorder> recorder;
    Timing::Observer observer;
    if (std::optional<profile::Options> options = profile::Options::from_environment()) {
        recorder.emplace(std::move(*options), chip, cores);
        observer = [&](const Timing::Span& span) { recorder->add(span); };
    }
    Card card({chip, cores, workers, settings.arithmetic, survives_zero_divisor(settings),
               settings.timeline_limit, settings.poll, observer},
              std::move(allocations));
    const std::vector<check::Finding> findings = card.run(entry);
    std::for_each(findings.begin(), findings.end(), check::record);
    if (!findings.empty() && findings.front().severity == check::Severity::kError) {
        fail(findings);
    }
    if (recorder) {
        recorder->finish(card.timing());
    }
    Report report = report_of(card.timing(), chip, cores);
    for (const check::Finding& warning : findings) {
        report.warnings.push_back(warning.text());
        if (check::add_grouped(thread_state().warned, warning)) {
            std::fprintf(stderr, "%s\n", warning.text().c_str());
        }
    }
    return report;
}

void detail::launch_kernel(const KernelEntry& entry, uint32_t blocks) {
    ThreadState& state = thread_state();
    state.last_report.reset();
    state.last_report = run(entry, blocks, acl_allocations(), state.settings);
}

Settings& settings() { return thread_state().settings; }

const Report& last_report() {
    const std::optional<Report>& report = thread_state().last_report;
    if (!report) {
        throw std::logic_error(
            "there is no report: this thread has launched no kernel, or its last one failed");
    }
    return *report;
}

Report launch(uint32_t cores, const std::function<void()>& cube,
              const std::function<void()>& vector) {
    using Parts = std::array<const std::function<void()>*, 2>;
    const Parts parts{&cube, &vector};
    detail::KernelEntry entry{nullptr, nullptr, &parts};
    if (cube) {
        entry.cube = [](const void* argument) {
            (*static_cast<const Parts*>(argument)->front())();
        };
    }
    if (vector) {
        entry.vector = [](const void* argument) {
            (*static_cast<const Parts*>(argument)->back())();
        };
    }
    detail::launch_kernel(entry, cores);
    return last_report();
}

std::string Report::text() const {
    const double cores = std::max<double>(static_cast<double>(core_microseconds.size()), 1);
    const double mean =
        std::accumulate(core_microseconds.begin(), core_microseconds.end(), 0.0) / cores;
    std::string lines =
        ascend::text("%.1f us modelled on %zu cube cores of a %s; a core works for %.1f us",
                     microseconds, core_microseconds.size(), chip.c_str(), mean);
    for (const ReportedPipe& pipe : kReportedPipes) {
        if (const auto time = busy.find(pipe.name); time != busy.end() && time->second > 0) {
            lines += ascend::text("\n  %-11s busy %9.1f us", pipe.name, time->second);
        }
    }
    return lines;
}

}  // namespace sunfleck::ascend
