#include "ascend/timing/timing.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <optional>
#include <utility>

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
    : memory_(chip, memory), network_(participants_of(traces)), cores_(traces.size()) {
    std::copy_if(observers.begin(), observers.end(), std::back_inserter(observers_),
                 [](const Observer* observer) { return observer->follows_spans(); });
    for (Observer* observer : observers) {
        alteration_ = alteration_ != nullptr ? alteration_ : dynamic_cast<Alteration*>(observer);
    }
    const bool issues_ahead = alteration_ != nullptr && alteration_->issues_ahead();
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        queue_depths_[pipe] =
            cost::queue_depth(issues_ahead ? PIPE_MTE2 : static_cast<pipe_t>(pipe));
    }
    const auto started = std::count_if(traces.begin(), traces.end(),
                                       [](const Trace* trace) { return trace->is_started; });
    const double start =
        static_cast<double>(started) * cost::kCoreStartMicroseconds * chip.megahertz;
    for (uint32_t core = 0; core < traces.size(); ++core) {
        cores_[core].trace = traces[core];
        traces[core]->is_labelled =
            !observers_.empty() || (alteration_ != nullptr && alteration_->needs_labels());
        if (traces[core]->is_started) {
            cores_[core].now = start;
            note({core, PIPE_S, true, -1, {"the start of the cores", {}}, 0, start});
        }
    }
}

void Timing::advance() {
    is_starved_ = has_dry_core_ = has_listening_core_ = false;
    awaiting_posts_.clear();
    for (uint32_t core = 0; core < cores_.size(); ++core) {
        unsettled_.push_back(core);
    }
    settle();
    while (!is_starved_ && !(has_dry_core_ && has_listening_core_) && !events_.empty()) {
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
            for (unsigned left = cores_[core].runnable; left != 0; left &= left - 1) {
                moved = advance_pipe(core, static_cast<pipe_t>(std::countr_zero(left))) || moved;
            }
        }
        note_what_it_lacks(core);
    }
}

// A core whose trace has run dry might yet start a copy before the next event. It cannot if each of
// its pipes that copy has steps left, which only an event can let go on. It can then still signal
// early, which matters to a core that listens.
void Timing::note_what_it_lacks(uint32_t core) {
    const Trace& trace = *cores_[core].trace;
    if (!trace.issues.empty()) {
        has_listening_core_ =
            has_listening_core_ ||
            is_any(trace.issues.front().what, Issue::What::kCrossCoreWait, Issue::What::kAwaitPost);
    } else if (!trace.ended && trace.spins) {
        has_listening_core_ = true;
    } else if (!trace.ended) {
        has_dry_core_ = true;
        is_starved_ = is_starved_ || trace.steps[PIPE_MTE2].empty() ||
                      trace.steps[PIPE_MTE3].empty() ||
                      (is_cube(core) && trace.steps[PIPE_FIX].empty());
    }
}

void Timing::note(const PipeSpan& span) {
    for (Observer* observer : observers_) {
        observer->on_span(span);
    }
}

bool Timing::advance_scalar(uint32_t core) {
    Core& state = cores_[core];
    const Pipe& scalar = state.pipes[PIPE_S];
    Fifo<Issue>& issues = state.trace->issues;
    const size_t before = issues.size();
    for (; !issues.empty() && scalar.issued.empty(); issues.pop()) {
        const Issue issue = issues.front();
        state.now = std::max(state.now, scalar.free_at);
        if (issue.what == Issue::What::kQueue ? !try_queue(state, static_cast<pipe_t>(issue.which))
                                              : !try_wait(core, issue)) {
            break;
        }
    }
    return issues.size() != before;
}

inline bool Timing::try_queue(Core& core, pipe_t pipe) {
    Pipe& state = core.pipes[pipe];
    if (state.issued.size() + state.slots.size() >= queue_depths_[pipe]) {
        if (state.slots.empty()) {
            return false;
        }
        core.now = std::max(core.now, state.slots.pop());
    }
    core.now += cost::kIssue;
    core.pipes[PIPE_S].busy += cost::kIssue;
    state.issued.push(core.now);
    core.runnable |= state.transferring ? 0 : 1U << pipe;
    return true;
}

bool Timing::try_wait(uint32_t core, Issue issue) {
    Core& state = cores_[core];
    const double start = state.now;
    const char* held_up_by = nullptr;
    if (issue.what == Issue::What::kCrossCoreWait) {
        if (state.counters[issue.which].empty()) {
            return false;
        }
        state.now = std::max(start, state.counters[issue.which].pop());
        held_up_by = "CrossCoreWaitFlag";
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
        held_up_by = "another core";
    } else if (alteration_ == nullptr || !alteration_->has_free_line() ||
               !alteration_->is_free(state.trace->sites.front())) {
        for (const Pipe& pipe : state.pipes) {
            if (!pipe.issued.empty() || pipe.transferring) {
                return false;
            }
        }
        for (const Pipe& pipe : state.pipes) {
            state.now = std::max({state.now, pipe.done_at, pipe.free_at});
        }
        held_up_by = "PipeBarrier";
    }
    if (state.trace->is_labelled) {
        const Site site = state.trace->sites.pop();
        if (held_up_by != nullptr) {
            note({core, PIPE_S, true, -1, {held_up_by, site}, start, state.now});
        }
    }
    return true;
}

inline void Timing::retire(uint32_t core, pipe_t pipe) {
    Trace& trace = *cores_[core].trace;
    trace.steps[pipe].pop();
    if (trace.is_labelled) {
        trace.labels[pipe].pop();
    }
}

bool Timing::advance_pipe(uint32_t core, pipe_t pipe) {
    Pipe& state = cores_[core].pipes[pipe];
    const Fifo<Step>& steps = cores_[core].trace->steps[pipe];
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
            retire(core, pipe);
        }
    }
    if (state.issued.empty() || state.transferring) {
        cores_[core].runnable &= ~(1U << pipe);
    }
    return state.issued.size() != before;
}

// `start` comes in as the earliest time, and goes out as the time when the step leaves the queue.
inline bool Timing::try_step(uint32_t core, pipe_t pipe, const Step& step, double& start) {
    Core& owner = cores_[core];
    Pipe& state = owner.pipes[pipe];
    const double all_done = std::max(start, state.done_at);
    if (alteration_ != nullptr) [[unlikely]] {
        if (is_any(step.kind, Kind::kSet, Kind::kWait) && alteration_->is_staged(step.flag)) {
            return try_staged(core, pipe, step, start);
        }
        if (step.kind == Kind::kWork) {
            return try_work(core, pipe, altered(core, pipe, step), start);
        }
    }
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
            if (!observers_.empty()) {
                note({core, pipe, true, static_cast<int>(step.flag), label_of(core, pipe), all_done,
                      start});
            }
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
        default:
            return try_work(core, pipe, step, start);
    }
}

bool Timing::try_staged(uint32_t core, pipe_t pipe, const Step& step, double& start) {
    if (step.kind == Kind::kSet) {
        const double all_done = std::max(start, cores_[core].pipes[pipe].done_at);
        alteration_->set(core, step.flag, all_done + cost::kFlagLatency);
        return true;
    }
    const std::optional<double> end =
        alteration_->try_wait(core, step.flag, label_of(core, pipe).site);
    start = std::max(start, end.value_or(0));
    return end.has_value();
}

// The trace's own step loses its transfer, because this is asked again if the step has to wait.
Step Timing::altered(uint32_t core, pipe_t pipe, Step step) {
    Trace& trace = *cores_[core].trace;
    if (alteration_->has_free_line() && alteration_->is_free(label_of(core, pipe).site)) {
        if (std::exchange(trace.steps[pipe].front().transfers, false)) {
            trace.transfers[pipe].pop();
        }
        step.transfers = false;
        step.cost = {};
    }
    step.cost.cycles = static_cast<uint32_t>(step.cost.cycles * alteration_->share_of(core, pipe));
    return step;
}

bool Timing::try_work(uint32_t core, pipe_t pipe, const Step& step, double& start) {
    Core& owner = cores_[core];
    Pipe& state = owner.pipes[pipe];
    // With the unit flag an instruction trails the other one fractal by fractal, so it can neither
    // start nor end before that one.
    if (const uint32_t flip =
            step.uses_unit_flags ? owner.trace->flips[pipe].front().followed : 0) {
        if (flip > owner.flips.size() || owner.flips[flip - 1].end < 0) {
            return false;
        }
        const Interval leader = owner.flips[flip - 1];
        const double ready = std::max(start, state.done_at);
        start = std::max(
            start, std::max(leader.start, leader.end - step.cost.cycles) + cost::kMmadLatency);
        // The card's profiler counts this wait as time of FIX.
        state.busy += pipe == PIPE_FIX ? std::max(start - ready, 0.0) : 0;
        if (!observers_.empty()) {
            note({core, pipe, true, -1, {"unit flag", label_of(core, pipe).site}, ready, start});
        }
    }
    const Interval interval{start, start + step.cost.cycles};
    if (step.transfers) {
        state.transferring = true;
        state.transfer = interval;
        state.progress = {};
        events_.emplace(start + cost::kCopyGap, core, pipe);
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
    if (!observers_.empty()) {
        note({core, pipe, false, -1, label_of(core, pipe), from, state.done_at, step.cost.cycles});
    }
    if (const uint32_t flip = step.uses_unit_flags ? owner.trace->flips[pipe].pop().made : 0) {
        owner.flips.resize(std::max<size_t>(owner.flips.size(), flip));
        owner.flips[flip - 1] = interval;
    }
}

void Timing::send_burst(Event event) {
    const uint32_t core = event.core();
    const pipe_t pipe = event.pipe();
    Trace& trace = *cores_[core].trace;
    Pipe& state = cores_[core].pipes[pipe];
    SUNFLECK_DEBUG_ASSERT(state.transferring && !trace.transfers[pipe].empty());
    const Transfer& transfer = trace.transfers[pipe].front();
    auto [end, latency] = memory_.burst(transfer, state.progress, event.time());
    if (alteration_ != nullptr) [[unlikely]] {
        // L2 and HBM keep their backlogs, so their limits still hold.
        end -= (end - event.time()) * (1 - alteration_->share_of(core, pipe));
    }
    if (!MemorySystem::is_done(transfer, state.progress)) {
        events_.emplace(end, core, pipe);
        return;
    }
    finish_work(core, pipe, {state.transfer.start, std::max(end, state.transfer.end)}, latency);
    state.transferring = false;
    trace.transfers[pipe].pop();
    retire(core, pipe);
    cores_[core].runnable |= 1U << pipe;
    unsettled_.push_back(core);
    settle();
}

}  // namespace sunfleck::ascend
