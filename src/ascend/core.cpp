#include "ascend/core.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/assert.hpp"

namespace sunfleck::ascend {

detail::CorePort& detail::current_core() {
    sim::Cpu* cpu = sim::Cpu::current();
    if (cpu == nullptr) {
        throw std::logic_error(
            "an AscendC function was called outside a kernel; start the kernel with DeviceGemm or "
            "sunfleck::ascend::launch");
    }
    return static_cast<ascend::Core&>(cpu->core());
}

Core::Core(uint32_t index, const LaunchFacts& launch)
    : index_(index),
      launch_(launch),
      cpu_(*this, is_cube(index) ? "the cube kernel" : "the vector kernel", index),
      findings_(launch.severities, index),
      decoder_(launch.memory, is_cube(index), *this, findings_),
      pipes_(*this, trace_, findings_),
      datapath_(findings_) {}

// An exception must not reach the kernel: its destructors would issue more instructions.
template <class Call>
void Core::guarded(Call call) {
    SUNFLECK_DEBUG_ASSERT(state_ != State::kEnded && sim::Cpu::current() == &cpu_);
    bool failed = false;
    try {
        call();
    } catch (const Findings::Unwind&) {
        failed = true;  // The fiber must not be parked inside a handler.
    }
    if (failed) {
        pause(State::kEnded);
    } else if (++issued_this_round_ >= kQuantum ||
               (issued_this_round_ % kCallsPerLook == 0 && launch_.is_abandoned())) {
        pause(State::kReady);
    }
}

void Core::start(void (*kernel)(const void*), const void* argument) {
    trace_.ended = kernel == nullptr;
    if (kernel == nullptr) {
        return;
    }
    state_ = State::kReady;
    cpu_.start(
        [this, kernel, argument] {
            kernel(argument);
            guarded([&] { pipes_.finish(); });
            trace_.ended = true;
            state_ = State::kEnded;
        },
        0);
}

void Core::pause(State state) {
    state_ = state;
    issued_this_round_ = 0;
    cpu_.park({});
}

detail::CoreIdentity Core::identity() const {
    const bool cube = is_cube(index_);
    return {cube ? AscendC::AIC : AscendC::AIV, index_ / kCoresPerBlock,
            cube ? 0 : index_ % kCoresPerBlock - 1, launch_.blocks};
}

uint64_t Core::issue(const detail::Descriptor& descriptor) {
    guarded([&] { decoder_.decode(descriptor); });
    return value_read_;
}

void Core::submit(const Sync& sync) {
    if (sync.what == Sync::What::kCrossCoreWait) {
        wait_for_other_cores(sync);
    } else {
        pipes_.issue(sync);
    }
}

void Core::execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) {
    for (Observer* observer : launch_.observers) {
        observer->on_execution({index_, instruction, step, clock, card_clock_of(clock), findings_});
    }
    const Access& source = instruction.reads[0];
    if (source.allocation != nullptr && source.at.end() > source.allocation->bytes) {
        warn_of_overrun(instruction);
    }
    if (instruction.pipe == PIPE_S && !instruction.write) {
        if (!launch_.arithmetic && source.allocation == nullptr) {
            findings_.fail(refusal_of(instruction.label, "not-modelled",
                                      "a run without arithmetic has no value in UB"));
        }
        value_read_ = datapath_.read_element(instruction);
    } else if (launch_.arithmetic && instruction.atomic_add != nullptr) {
        // Floats add up differently in another order, so the cores take turns.
        pause(State::kAwaitingTurn);
        datapath_.execute(instruction);
        pause(State::kReady);
    } else if (launch_.arithmetic) {
        datapath_.execute(instruction);
    }
}

void Core::warn_of_overrun(const Instruction& instruction) {
    findings_.raise(
        {.rule = "read-past-the-end",
         .message = "a copy reads past the end: " + instruction.reads[0].describe(),
         .sites = {site_of(kPipeNames[instruction.pipe], "reads it", instruction.label)}});
}

const CardClock* Core::card_clock_of(const PipeClock& clock) const {
    SUNFLECK_DEBUG_ASSERT_THAT(clock[kEpoch], <=, epochs_.size());
    return clock[kEpoch] != 0 ? epochs_[clock[kEpoch] - 1].get() : nullptr;
}

void Core::send(const Step& cross_core_set, const PipeClock& clock) {
    const CardClock* known = card_clock_of(clock);
    Signal signal{known != nullptr ? *known : CardClock{}, cross_core_set.label};
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        signal.clock[index_ * kPipes + pipe] = clock[pipe];
    }
    outbox_.sets.push_back({cross_core_set.mode, cross_core_set.flag, signal});
}

void Core::receive(uint16_t id, const Signal& signal) {
    SUNFLECK_ASSERT(sim::Cpu::current() == nullptr);
    counters_[id].push(signal);
    if (counters_[id].size() > kCrossCoreCounterLimit) {
        findings_.keep(
            {.rule = "flag-overflow",
             .message = fmt::format(
                 "cross-core flag {} can be set more than {} times before it is waited for", id,
                 kCrossCoreCounterLimit),
             .sites = {site_of("a core", "sets it", signal.label)}});
    }
    if (state_ == State::kAwaitingFlag && id == awaited_id_) {
        state_ = State::kReady;
    }
}

void Core::wait_for_other_cores(const Sync& wait) {
    trace_.issues.push(
        {Issue::What::kCrossCoreWait, static_cast<uint8_t>(wait.flag), wait.label.site});
    Fifo<Signal>& counter = counters_[wait.flag];
    if (counter.empty()) {
        awaited_id_ = wait.flag;
        pause(State::kAwaitingFlag);
    }
    SUNFLECK_ASSERT(!counter.empty());
    CardClock known = counter.pop().clock;
    if (!epochs_.empty()) {
        known.join(*epochs_.back());
    }
    epochs_.push_back(std::make_unique<CardClock>(known));
    PipeClock learnt;
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        learnt[pipe] = known[index_ * kPipes + pipe];
    }
    learnt[kEpoch] = epochs_.size();
    pipes_.scalar_clock().join(learnt);
}

report::Finding Core::deadlock() const {
    SUNFLECK_ASSERT(state_ == State::kAwaitingFlag);
    report::Finding finding{
        .rule = "deadlock",
        .fix = "every core that a cross-core flag's mode names must set it, once for each wait",
        .cores = {index_ / kCoresPerBlock}};
    const std::string blocked = pipes_.explain_blocked(finding);
    const char* kind = is_cube(index_) ? "the cube core" : "a vector core";
    finding.message =
        fmt::format("deadlock: {} waits for cross-core flag {}, which nothing more can set{}{}",
                    kind, awaited_id_, blocked.empty() ? "" : "; ", blocked);
    finding.sites.push_back(site_of(kind, "waits", decoder_.label()));
    return finding;
}

std::string Core::whereabouts() const {
    const Label& label = decoder_.label();
    return fmt::format("{} {} in {} at {}", cpu_.name(),
                       state_ == State::kAwaitingFlag ? "waits" : "is", label.name,
                       report::SourceLocation{label.site.file, label.site.line}.text());
}

}  // namespace sunfleck::ascend
