#include "ascend/timing/timing.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace sunfleck::ascend {

std::vector<bool> participants_of(const std::vector<Trace*>& traces) {
    std::vector<bool> takes_part;
    takes_part.reserve(traces.size());
    for (const Trace* trace : traces) {
        takes_part.push_back(trace->takes_part);
    }
    return takes_part;
}

Timing::Timing(const Chip& chip, const GlobalMemory& memory, const std::vector<Trace*>& traces,
               Observers observers)
    : memory_(chip, memory),
      network_(participants_of(traces)),
      cores_(traces.size()),
      observers_(observers) {
    for (size_t core = 0; core < traces.size(); ++core) {
        cores_[core].trace = traces[core];
    }
}

void Timing::advance() {
    starved_ = false;
    awaiting_posts_.clear();
    for (uint32_t core = 0; core < cores_.size(); ++core) {
        unsettled_.push_back(core);
    }
    settle();
    // A core whose trace has run dry might yet start a copy before the next event.
    while (!starved_ && !events_.empty()) {
        const Event event = events_.top();
        events_.pop();
        send_burst(event);
    }
}

void Timing::settle() {
    while (!unsettled_.empty()) {
        const uint32_t core = unsettled_.back();
        unsettled_.pop_back();
        for (bool moved = true; moved;) {
            moved = advance_scalar(core);
            for (size_t pipe = 0; pipe < kPipes; ++pipe) {
                const Pipe& state = cores_[core].pipes[pipe];
                if (!state.issued.empty() && !state.transferring) {
                    moved = advance_pipe(core, static_cast<pipe_t>(pipe)) || moved;
                }
            }
        }
        const Trace& trace = *cores_[core].trace;
        starved_ = starved_ || (trace.issues.empty() && !trace.ended && !trace.spins);
    }
}

void Timing::note(const PipeSpan& span) {
    for (Observer* observer : observers_) {
        observer->on_span(span);
    }
}

bool Timing::advance_scalar(uint32_t core) {
    Fifo<Issue>& issues = cores_[core].trace->issues;
    const size_t before = issues.size();
    while (!issues.empty() && try_issue(core, issues.front())) {
        issues.pop();
    }
    return issues.size() != before;
}

bool Timing::try_issue(uint32_t core, const Issue& issue) {
    Core& state = cores_[core];
    Pipe& scalar = state.pipes[PIPE_S];
    if (!scalar.issued.empty()) {
        return false;
    }
    const double start = state.now = std::max(state.now, scalar.free_at);
    const auto held_up = [&](const char* by) {
        note({core, PIPE_S, true, -1, {by, issue.site}, start, state.now});
    };
    if (issue.what == Issue::What::kCrossCoreWait) {
        if (state.counters[issue.which].empty()) {
            return false;
        }
        state.now = std::max(start, state.counters[issue.which].pop());
        held_up("CrossCoreWaitFlag");
    } else if (issue.what == Issue::What::kPost) {
        state.posts.push_back(start + cost::kCrossCoreLatency);
        unsettled_.insert(unsettled_.end(), awaiting_posts_.begin(), awaiting_posts_.end());
        awaiting_posts_.clear();
    } else if (issue.what == Issue::What::kAwaitPost) {
        Fifo<PostId>& awaited = state.trace->awaited;
        if (awaited.empty() ||
            awaited.front().number >= cores_[awaited.front().core].posts.size()) {
            awaiting_posts_.push_back(core);
            return false;
        }
        const PostId post = awaited.pop();
        state.now = std::max(start, cores_[post.core].posts[post.number]);
        held_up("another core");
    } else if (issue.what == Issue::What::kDrain) {
        for (const Pipe& pipe : state.pipes) {
            if (!pipe.issued.empty() || pipe.transferring) {
                return false;
            }
        }
        for (const Pipe& pipe : state.pipes) {
            state.now = std::max({state.now, pipe.done_at, pipe.free_at});
        }
        held_up("PipeBarrier");
    } else {
        Pipe& pipe = state.pipes[issue.which];
        if (pipe.issued.size() + pipe.slots.size() >=
            cost::queue_depth(static_cast<pipe_t>(issue.which))) {
            if (pipe.slots.empty()) {
                return false;
            }
            state.now = std::max(start, pipe.slots.pop());
        }
        state.now += cost::kIssue;
        scalar.busy += cost::kIssue;
        pipe.issued.push(state.now);
    }
    return true;
}

bool Timing::advance_pipe(uint32_t core, pipe_t pipe) {
    Pipe& state = cores_[core].pipes[pipe];
    Fifo<Step>& steps = cores_[core].trace->steps[pipe];
    const size_t before = state.issued.size();
    while (!state.issued.empty() && !state.transferring && !steps.empty()) {
        double start = std::max(state.issued.front(), state.free_at);
        if (!try_step(core, pipe, steps.front(), start)) {
            break;
        }
        state.issued.pop();
        state.slots.push(start);
        if (!state.transferring) {
            state.free_at = std::max(state.free_at, start);
            steps.pop();
        }
    }
    return state.issued.size() != before;
}

// `start` comes in as the earliest time, and goes out as the time when the step leaves the queue.
bool Timing::try_step(uint32_t core, pipe_t pipe, const Step& step, double& start) {
    Core& owner = cores_[core];
    Pipe& state = owner.pipes[pipe];
    const double ready = start;
    const double all_done = std::max(start, state.done_at);
    if (owner.flags.empty() && is_any(step.kind, Kind::kSet, Kind::kWait)) {
        owner.flags.resize(kFlags);
    }
    switch (step.kind) {
        case Kind::kSet:
            owner.flags[step.flag].push(all_done + cost::kFlagLatency);
            return true;
        case Kind::kWait:
            if (owner.flags[step.flag].empty()) {
                return false;
            }
            start = std::max(start, owner.flags[step.flag].pop());
            note({core, pipe, true, step.flag, step.label, all_done, start});
            return true;
        case Kind::kBarrier:
            start = all_done;
            return true;
        case Kind::kCrossCoreSet:
            network_.set(core, step.mode, step.flag, {all_done}, [&](uint32_t to, Moment moment) {
                cores_[to].counters[step.flag].push(moment.time + cost::kCrossCoreLatency);
                unsettled_.push_back(to);
            });
            return true;
        case Kind::kWork:
            break;
    }

    // With the unit flag an instruction trails the other one fractal by fractal, so it can neither
    // start nor end before that one.
    if (step.follows_flip != 0) {
        if (step.follows_flip > owner.flips.size() || owner.flips[step.follows_flip - 1].end < 0) {
            return false;
        }
        const Interval leader = owner.flips[step.follows_flip - 1];
        start = std::max(
            start, std::max(leader.start, leader.end - step.cost.cycles) + cost::kMmadLatency);
        note({core,
              pipe,
              true,
              -1,
              {"unit flag", step.label.site},
              std::max(ready, state.done_at),
              start});
    }
    const Interval interval{start, start + step.cost.cycles};
    if (step.transfers) {
        state.transferring = true;
        state.transfer = interval;
        state.progress = {};
        events_.emplace(start + cost::kCopyGap, core * kPipes + pipe);
    } else {
        finish_work(core, pipe, interval, step.cost.latency);
    }
    return true;
}

void Timing::finish_work(uint32_t core, pipe_t pipe, Interval interval, double latency) {
    Core& owner = cores_[core];
    Pipe& state = owner.pipes[pipe];
    const Step& step = owner.trace->steps[pipe].front();
    SUNFLECK_DEBUG_ASSERT(step.kind == Kind::kWork && interval.start <= interval.end);
    const double done_before = state.done_at;
    state.free_at = interval.end;
    state.done_at = std::max(done_before, interval.end + latency);
    const double from = std::max(interval.start, done_before);
    state.busy += state.done_at - from;
    note({core, pipe, false, -1, step.label, from, state.done_at, step.cost.cycles});
    if (step.flip != 0) {
        owner.flips.resize(std::max<size_t>(owner.flips.size(), step.flip));
        owner.flips[step.flip - 1] = interval;
    }
}

void Timing::send_burst(Event event) {
    const uint32_t core = event.second / kPipes;
    const auto pipe = static_cast<pipe_t>(event.second % kPipes);
    Trace& trace = *cores_[core].trace;
    Pipe& state = cores_[core].pipes[pipe];
    SUNFLECK_DEBUG_ASSERT(state.transferring && !trace.transfers[pipe].empty());
    const Transfer& transfer = trace.transfers[pipe].front();
    const double end = memory_.burst(transfer, state.progress, event.first);
    if (!MemorySystem::is_done(transfer, state.progress)) {
        events_.emplace(end, event.second);
        return;
    }
    finish_work(core, pipe, {state.transfer.start, std::max(end, state.transfer.end)},
                cost::kGlobalLatency);
    state.transferring = false;
    trace.transfers[pipe].pop();
    trace.steps[pipe].pop();
    unsettled_.push_back(core);
    settle();
}

}  // namespace sunfleck::ascend
