#include "ascend/observe/pipe_paths.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "ascend/chip/costs.hpp"

namespace sunfleck::ascend {
namespace {

using profile::Path;
using profile::PathShare;

/// When a signal was given that came at `end`. Spans are rounded, so it allows one cycle more.
uint64_t given_at(uint64_t end, uint64_t latency) { return end - std::min(end, latency - 1); }

}  // namespace

PipePaths::PipePaths(size_t cores) : pipes_(cores * kPipes) {}

void PipePaths::add(const PipeSpan& span, uint32_t cause, uint64_t start, uint64_t end) {
    const auto index = static_cast<uint32_t>(span.core * kPipes + span.pipe);
    std::optional<Pipe>& slot = pipes_[index];
    // A pipe may have worked through its whole queue by the time that another asks for its path.
    const uint32_t memory = 48 + cost::queue_depth(span.pipe) / 4;
    Pipe& pipe = slot ? *slot : slot.emplace(Pipe{profile::PathTracker(index, memory)});
    if (start > pipe.path.reached()) {
        await_issue(span.core, span.pipe, start);
        pipe.steady_since = start;
    }
    pipe.path.follow(span.waits ? ender_of(span, end) : std::nullopt, cause, end);
}

// The scalar unit issues late if it has waited, or has stood at another pipe's full queue. There is
// no span for the second. It shows in a pipe that has been at work for all of a gap in which the
// scalar unit could have filled its queue.
void PipePaths::await_issue(uint32_t core, pipe_t pipe, uint64_t time) {
    profile::PathTracker& own = pipes_[core * kPipes + pipe]->path;
    const std::optional<Pipe>& scalar = pipes_[core * kPipes + PIPE_S];
    const Path waited = scalar ? scalar->path.finished_by(time).value_or(Path()) : Path();
    const uint64_t since = std::max(waited.end(), own.reached());
    for (size_t other = 0; other < kPipes; ++other) {
        const std::optional<Pipe>& full = pipes_[core * kPipes + other];
        const uint64_t to_fill = cost::queue_depth(static_cast<pipe_t>(other)) * cost::kIssue;
        if (full && other != pipe && other != PIPE_S && time > since + to_fill &&
            full->steady_since + to_fill <= time && full->path.reached() + to_fill >= time) {
            const uint64_t freed = std::min(time, full->path.reached());
            return own.follow(full->path.up_to(freed), PathShare::kRest, time);
        }
    }
    if (since > own.reached()) {
        own.follow(waited, PathShare::kRest, time);
    }
    own.spend(PathShare::kRest, time);
}

std::optional<Path> PipePaths::ender_of(const PipeSpan& wait, uint64_t end) const {
    if (wait.flag >= 0 || wait.pipe != PIPE_S) {
        const bool is_unit_flag = wait.flag < 0;
        const pipe_t source = !is_unit_flag         ? event_of(wait.flag).source
                              : wait.pipe == PIPE_M ? PIPE_FIX
                                                    : PIPE_M;
        const std::optional<Pipe>& setter = pipes_[wait.core * kPipes + source];
        if (!setter) {
            return std::nullopt;
        }
        return is_unit_flag ? setter->path.up_to(std::min(end, setter->path.reached()))
                            : setter->path.finished_by(given_at(end, cost::kFlagLatency));
    }
    if (std::string_view(wait.label.name) == "PipeBarrier") {
        return last_to_finish(wait.core, 1, end);
    }
    // Most flags stay within a block.
    const uint64_t given = given_at(end, cost::kCrossCoreLatency);
    const size_t block = size_t{wait.core / kCoresPerBlock} * kCoresPerBlock;
    std::optional<Path> near = last_to_finish(block, kCoresPerBlock, given);
    return near && near->end() + 2 >= given ? near
                                            : last_to_finish(0, pipes_.size() / kPipes, given);
}

std::optional<Path> PipePaths::last_to_finish(size_t first_core, size_t cores,
                                              uint64_t time) const {
    std::optional<Path> last;
    for (size_t index = first_core * kPipes; index < (first_core + cores) * kPipes; ++index) {
        const std::optional<Pipe>& pipe = pipes_[index];
        if (!pipe || (last && pipe->path.reached() <= last->end())) {
            continue;
        }
        std::optional<Path> path = pipe->path.finished_by(time);
        if (path && path->end() > (last ? last->end() : 0)) {
            last = std::move(path);
        }
    }
    return last;
}

std::vector<PathShare> PipePaths::shares(uint64_t end) const {
    const profile::PathTracker* last = nullptr;
    for (const std::optional<Pipe>& pipe : pipes_) {
        if (pipe && (last == nullptr || pipe->path.reached() > last->reached())) {
            last = &pipe->path;
        }
    }
    return last != nullptr ? last->up_to(end).value_or(Path()).shares() : std::vector<PathShare>{};
}

}  // namespace sunfleck::ascend
