#include "ascend/pipes/pipes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ascendc/sync.h"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

/// Whether a pipe's instructions never overtake each other, so that it needs no barrier.
bool keeps_order(pipe_t pipe) { return is_any(pipe, PIPE_S, PIPE_MTE1, PIPE_FIX); }

bool has_transfer(const Instruction& instruction) {
    return instruction.pipe != PIPE_S &&
           is_any(Space::kGm, instruction.write.space, instruction.reads[0].space);
}

template <class Visit>
void for_each_fractal(const check::Footprint& at, Visit visit) {
    at.for_each_run([&](int64_t offset) {
        for (int64_t i = offset / kSumFractalBytes; i * kSumFractalBytes < offset + at.bytes; ++i) {
            visit(i);
        }
    });
}

}  // namespace

Pipes::Touched Pipes::touched_by(const Instruction& instruction) {
    return {instruction.write, instruction.reads[0], instruction.reads[1]};
}

inline Pipes::Flag& Pipes::open_flag(uint16_t flag) {
    if (flag_slots_[flag] == 0) [[unlikely]] {
        flags_.emplace_back().number = flag;
        flag_slots_[flag] = flags_.size();
    }
    return flag_state(flag);
}

// This and `submit` are inlined, so that each kind of step keeps only its own case.
[[gnu::always_inline]] inline bool Pipes::try_run(pipe_t pipe, Step step, const Label& label,
                                                  const PipeClock& known_at_issue,
                                                  const Instruction* instruction) {
    Pipe& state = pipes_[pipe];
    SUNFLECK_DEBUG_ASSERT((step.kind == Kind::kWork) == (instruction != nullptr));
    state.known.join(known_at_issue);
    switch (step.kind) {
        case Kind::kWork:
            if (!try_work(*instruction)) {
                return false;
            }
            break;
        case Kind::kSet:
            flag_state(step.flag).raised.push(state.known)[pipe] = state.steps;
            break;
        case Kind::kWait:
            if (flag_state(step.flag).raised.empty()) {
                return false;
            }
            state.known.join(flag_state(step.flag).raised.pop());
            break;
        case Kind::kBarrier:
            state.known[pipe] = state.steps;
            break;
        case Kind::kCrossCoreSet:
            owner_.send(step, label, all_done(pipe));
            break;
    }
    trace_.steps[pipe].push(step);
    if (trace_.is_labelled) {
        trace_.labels[pipe].push(label);
    }
    return true;
}

[[gnu::always_inline]] inline void Pipes::submit(pipe_t pipe, Step step, const Label& label,
                                                 const Instruction* instruction) {
    trace_.issues.push({Issue::What::kQueue, static_cast<uint8_t>(pipe)});
    if (!pipes_[pipe].queue.empty() || !try_run(pipe, step, label, scalar_clock(), instruction)) {
        hold(pipe, step, label, instruction);
    } else if (queued_ != 0) {
        run_unblocked();
    }
}

void Pipes::wait_for(pipe_t pipe, const Label& label) {
    const uint16_t flag = flag_of(detail::event_between(pipe, PIPE_S), kInsertedId);
    issue(Sync{.what = Sync::What::kSet, .flag = flag, .label = label});
    issue(Sync{.what = Sync::What::kWait, .flag = flag, .label = label});
}

void Pipes::issue(const Instruction& instruction) {
    if (auto_sync_ && is_any(instruction.pipe, PIPE_S, PIPE_V)) {
        PipeClock known = scalar_clock();
        known.join(pipes_[instruction.pipe].known);
        for (const pipe_t pipe : AutoSync::kWatched) {
            if (!auto_sync_->must_follow(instruction, pipe, known[pipe])) {
                continue;
            }
            if (instruction.pipe == PIPE_S) {
                wait_for(pipe, instruction.label);
            } else {
                issue(Sync{.what = Sync::What::kBarrier, .pipe = pipe, .label = instruction.label});
            }
        }
    }
    if (auto_sync_) {
        auto_sync_->note(instruction);
    }
    Touched& touched = pipes_[instruction.pipe].last_touched;
    touched[0] = instruction.write;
    touched[1] = instruction.reads[0];
    touched[2] = instruction.reads[1];
    submit(instruction.pipe,
           {.transfers = has_transfer(instruction),
            .uses_unit_flags = instruction.unit_flag != 0,
            .cost = instruction.cost},
           instruction.label, &instruction);
}

void Pipes::issue(const Sync& sync) {
    const auto step = [&](Kind kind) {
        return Step{.kind = kind, .mode = sync.mode, .flag = sync.flag};
    };
    switch (sync.what) {
        case Sync::What::kSet:
            count_set(sync);
            return submit(event_of(sync.flag).source, step(Kind::kSet), sync.label, nullptr);
        case Sync::What::kWait:
            ++open_flag(sync.flag).waits;
            return submit(event_of(sync.flag).target, step(Kind::kWait), sync.label, nullptr);
        case Sync::What::kBarrier:
            if (auto_sync_ && sync.pipe == PIPE_V) {
                auto_sync_->note_vector_barrier();
            }
            return submit(sync.pipe, step(Kind::kBarrier), sync.label, nullptr);
        case Sync::What::kCrossCoreSet:
            return submit(sync.pipe, step(Kind::kCrossCoreSet), sync.label, nullptr);
        default:
            SUNFLECK_ASSERT(sync.what == Sync::What::kDrain);
            drain(sync.label);
    }
}

// Sets are judged in program order: a pipe may well reach its next set before the other has taken
// the last, and then waits its turn.
void Pipes::count_set(const Sync& set) {
    Flag& state = open_flag(set.flag);
    const Pipe& source = pipes_[event_of(set.flag).source];
    state.before_set = source.last_touched;
    if (state.sets > state.waits) {
        flag_left_set(state, &set.label);
    }
    ++state.sets;
    state.last_set = set.label;
    state.set_number = ++sets_;
    state.set_after_step = source.steps + source.work.size();
}

void Pipes::hold(pipe_t pipe, Step step, const Label& label, const Instruction* instruction) {
    Pipe& state = pipes_[pipe];
    if (state.queue.size() >= cost::queue_depth(pipe)) {
        deadlock(label, fmt::format("waits for room in the queue of {}", kPipeNames[pipe]));
    }
    state.queue.push(
        {step, label, scalar_clock(), step.kind == Kind::kWait ? flag_state(step.flag).waits : 0});
    ++queued_;
    held_cross_core_sets_ += step.kind == Kind::kCrossCoreSet ? 1 : 0;
    if (instruction != nullptr) {
        state.work.push(*instruction);
    }
    if (pipe == PIPE_S) {
        deadlock(label, "can issue nothing more");
    }
}

void Pipes::run_unblocked() {
    for (size_t before = 0; queued_ != 0 && queued_ != before;) {
        before = queued_;
        for (size_t pipe = 0; pipe < kPipes; ++pipe) {
            for (Pipe& state = pipes_[pipe]; !state.queue.empty(); --queued_) {
                const Queued& head = state.queue.front();
                const bool work = head.step.kind == Kind::kWork;
                if (!try_run(static_cast<pipe_t>(pipe), head.step, head.label, head.known_at_issue,
                             work ? &state.work.front() : nullptr)) {
                    break;
                }
                held_cross_core_sets_ -= head.step.kind == Kind::kCrossCoreSet ? 1 : 0;
                state.queue.pop();
                if (work) {
                    state.work.pop();
                }
            }
        }
    }
}

PipeClock Pipes::all_done(pipe_t pipe) const {
    PipeClock clock = pipes_[pipe].known;
    clock[pipe] = pipes_[pipe].steps;
    return clock;
}

bool Pipes::try_work(const Instruction& instruction) {
    const pipe_t pipe = instruction.pipe;
    Pipe& state = pipes_[pipe];
    Flips flips;
    if (instruction.unit_flag != 0) {
        bool ready = true;
        for_each_fractal(instruction.sums().at, [&](int64_t fractal) {
            ready = ready && unit_flags_[fractal].up == (pipe == PIPE_FIX);
            flips.followed = std::max(flips.followed, unit_flags_[fractal].flip);
        });
        if (!ready) {
            return false;
        }
        if (flips.followed != 0) {
            state.known.join(flips_[flips.followed - 1].clock);
        }
    }

    const PipeClock clock = keeps_order(pipe) ? all_done(pipe) : state.known;
    owner_.execute(instruction, ++state.steps, clock);

    if (pipe == PIPE_M) {
        const auto& shape = std::get<Multiply>(instruction.effect);
        const bool large =
            shape.m / kFractalRows * (shape.n / kFractalRows) >= cost::kSelfOrderingFractals;
        state.known[pipe] = large ? state.steps : state.steps - 1;
    } else if (pipe == PIPE_S && (!instruction.write || auto_sync_)) {
        // A value is in hand before anything more is issued. The compiler sees to stores.
        state.known[pipe] = state.steps;
    }
    if (instruction.unit_flag == 3) {
        flips_.push_back({all_done(pipe), instruction.label});
        flips.made = flips_.size();
        for_each_fractal(instruction.sums().at, [&](int64_t fractal) {
            unit_flags_[fractal] = {pipe == PIPE_M, flips.made};
        });
    }
    if (instruction.unit_flag != 0) {
        trace_.flips[pipe].push(flips);
    }
    const bool stores = instruction.write.space == Space::kGm;
    if (has_transfer(instruction)) {
        trace_.transfers[pipe].push({stores ? instruction.write : instruction.reads[0], stores,
                                     instruction.converts_to_nz});
    }
    return true;
}

void Pipes::drain(const Label& label) {
    if (queued_ != 0) {
        deadlock(label, "waits for every pipe");
    }
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        scalar_clock().join(all_done(static_cast<pipe_t>(pipe)));
    }
    trace_.add({Issue::What::kDrain, 0}, label.site);
}

void Pipes::finish() {
    drain({});
    for (const Flag& flag : flags_) {
        if (flag.sets > flag.waits) {
            flag_left_set(flag, nullptr);
        }
    }
    for (size_t fractal = 0; fractal < unit_flags_.size(); ++fractal) {
        if (unit_flags_[fractal].up) {
            const auto at = check::Footprint::of(fractal * kSumFractalBytes, kSumFractalBytes);
            findings_.raise(
                {.rule = "flag-left-set",
                 .message = "flag left set: the unit flags of " + describe(Space::kL0C, at) +
                            " are up when the kernel ends, and would disturb the next one",
                 .fix = "drain all that Mmad computed, with a Fixpipe whose unitFlag is 3",
                 .sites = {
                     site_of("M", "raises them", flips_[unit_flags_[fractal].flip - 1].label)}});
        }
    }
}

}  // namespace sunfleck::ascend
