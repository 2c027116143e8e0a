#include "host/ascend_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace sunfleck::ascend {
namespace {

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

std::vector<Span> timeline_of(const std::vector<PipeSpan>& spans, const Chip& chip) {
    std::vector<Span> timeline;
    timeline.reserve(spans.size());
    const auto microseconds = [&](double cycles) {
        return cost::kLaunchMicroseconds + cycles / chip.megahertz;
    };
    for (const PipeSpan& span : spans) {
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

}  // namespace

double microseconds_of(const Timing& timing, const Chip& chip, uint32_t blocks) {
    double end = 0;
    for (uint32_t core = 0; core < blocks * kCoresPerBlock; ++core) {
        end = std::max(end, timing.end_of(core));
    }
    return cost::kLaunchMicroseconds + end / chip.megahertz;
}

Report report_of(const Timing& timing, const Timeline& timeline, const Chip& chip,
                 uint32_t blocks) {
    Report report{.chip = chip.name,
                  .microseconds = microseconds_of(timing, chip, blocks),
                  .bytes_read = timing.traffic().read_bytes,
                  .bytes_read_from_l2 = timing.traffic().read_hit_bytes,
                  .bytes_written = timing.traffic().written_bytes,
                  .timeline = timeline_of(timeline.spans(), chip),
                  .timeline_left_out = timeline.left_out()};
    for (uint32_t core = 0; core < blocks * kCoresPerBlock; ++core) {
        if (is_cube(core)) {
            report.core_microseconds.push_back(timing.end_of(core) / chip.megahertz);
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

std::string Report::text() const {
    const double cores = std::max<double>(static_cast<double>(core_microseconds.size()), 1);
    const double mean =
        std::accumulate(core_microseconds.begin(), core_microseconds.end(), 0.0) / cores;
    std::string lines =
        fmt::format("{:.1f} us modelled on {} cube cores of a {}; a core works for {:.1f} us",
                    microseconds, core_microseconds.size(), chip, mean);
    for (const ReportedPipe& pipe : kReportedPipes) {
        if (const auto time = busy.find(pipe.name); time != busy.end() && time->second > 0) {
            lines += fmt::format("\n  {:<11} busy {:9.1f} us", pipe.name, time->second);
        }
    }
    return lines;
}

}  // namespace sunfleck::ascend
