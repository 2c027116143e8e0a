// The critical path of a launch, from the spans of its pipes.
#pragma once

#include <optional>
#include <vector>

#include "ascend/chip/observer.hpp"
#include "report/critical_path.hpp"

namespace sunfleck::ascend {

class PipePaths {
public:
    /// A path's tracks are numbered `core * kPipes + pipe`.
    explicit PipePaths(size_t cores);

    /// `start` and `end` are the span's in whole cycles, and `end` is the later.
    void add(const PipeSpan& span, uint32_t cause, uint64_t start, uint64_t end);
    /// The one that ends last, drawn out to `end`.
    std::vector<profile::PathShare> shares(uint64_t end) const;

private:
    struct Pipe {
        profile::PathTracker path;
        /// It has had an instruction at all times since then.
        uint64_t steady_since = 0;
    };

    /// The pipe's instruction has been issued only at `time`.
    void await_issue(uint32_t core, pipe_t pipe, uint64_t time);
    std::optional<profile::Path> ender_of(const PipeSpan& wait, uint64_t end) const;
    /// Of the pipes of these cores, that which finished something last by then.
    std::optional<profile::Path> last_to_finish(size_t first_core, size_t cores,
                                                uint64_t time) const;

    /// Empty until its first span.
    std::vector<std::optional<Pipe>> pipes_;
};

}  // namespace sunfleck::ascend
