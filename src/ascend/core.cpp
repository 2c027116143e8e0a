#include "ascend/core.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/assert.hpp"
#include "base/debugger.hpp"

namespace sunfleck::ascend {
namespace {

using detail::BlockShape;

bool is_mixed(const detail::KernelEntry& entry) {
    return entry.cube != nullptr && entry.vector != nullptr;
}

Decoder::OtherKind other_kind_of(const detail::KernelEntry& entry) {
    using enum Decoder::OtherKind;
    return is_mixed(entry) ? kRuns : entry.is_queued() ? kMissingAsOnTheCard : kMissing;
}

}  // namespace

detail::CorePort& detail::current_core() {
    sim::Cpu* cpu = sim::Cpu::current();
    if (cpu == nullptr) {
        throw std::logic_error(
            "an AscendC function was called outside a kernel; start the kernel with <<<...>>>, "
            "DeviceGemm or sunfleck::ascend::launch. For <<<...>>>, the kernel must be declared "
            "__global__, and its own source built as AscendC too: name it .asc, or put -x asc "
            "before it");
    }
    return static_cast<ascend::Core&>(cpu->core());
}

detail::CorePort& detail::core_for_cube_work() { return current_core(); }
detail::CorePort& detail::core_for_vector_work() { return current_core(); }

bool detail::is_in_kernel() {
    sim::Cpu* cpu = sim::Cpu::current();
    return cpu != nullptr && dynamic_cast<ascend::Core*>(&cpu->core()) != nullptr;
}

Core::Core(uint32_t index, const LaunchFacts& launch)
    : index_(index),
      launch_(launch),
      cpu_(*this, is_cube(index) ? "the cube kernel" : "the vector kernel", index),
      findings_(launch.severities, index, launch.entry.is_queued()),
      decoder_(launch.memory, is_cube(index), other_kind_of(launch.entry), *this, findings_),
      pipes_(*this, trace_, findings_,
             !is_cube(index) && launch.entry.auto_sync &&
                 launch.settings.get<"ascend_auto_sync">() == "on"),
      datapath_(findings_, launch.arena, launch.entry.is_queued()) {}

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
        has_failed_ = true;
        pause(State::kEnded);
    } else if (++issued_this_round_ >= (std::exchange(may_end_round_, true) ? 1 : 2) * quantum() ||
               (issued_this_round_ % kCallsPerLook == 0 && launch_.is_abandoned())) {
        pause(State::kReady);
    }
}

void Core::start() {
    const detail::KernelEntry& entry = launch_.entry;
    const bool cube = is_cube(index_);
    const uint32_t sister = cube ? 0 : index_ % kCoresPerBlock - 1;
    // Without cube cores, each vector core is a block.
    const uint32_t per_cube = entry.shape == BlockShape::kVector ? 2 : 1;
    identity_ = {.type = cube ? AscendC::AIC : AscendC::AIV,
                 .block = index_ / kCoresPerBlock * per_cube + sister % per_cube,
                 .sub_block = sister / per_cube,
                 .blocks = entry.is_queued() ? entry.queued_blocks : launch_.blocks,
                 .sub_blocks = !cube && entry.shape == BlockShape::kCubeAndTwoVectors ? 2U : 1U,
                 .is_mixed = is_mixed(entry)};
    const auto kernel = cube ? entry.cube : entry.vector;
    const bool exists =
        identity_.sub_block < identity_.sub_blocks && identity_.block < identity_.blocks;
    trace_.takes_part = exists;
    trace_.is_started = exists && kernel != nullptr;
    trace_.ended = !trace_.is_started;
    if (trace_.ended) {
        return;
    }
    state_ = State::kReady;
    const uint32_t step = per_cube * launch_.blocks;
    cpu_.start(
        [this, kernel, step] {
            for (; identity_.block < identity_.blocks; identity_.block += step) {
                findings_.set_block(identity_.block);
                kernel(launch_.entry.argument);
                guarded([&] {
                    pipes_.finish();
                    decoder_.finish();
                });
            }
            trace_.ended = true;
            state_ = State::kEnded;
        },
        0);
    if (debugger::is_attached()) {
        show_to_debugger(step);
    }
}

void Core::pause(State state) {
    state_ = state;
    issued_this_round_ = 0;
    cpu_.park({});
}

uint64_t Core::issue(const detail::Descriptor& descriptor) {
    value_read_ = 0;
    prefetcher_.fetch_some();
    guarded([&] { decoder_.decode(descriptor); });
    return value_read_;
}

void Core::submit(const Instruction& instruction) {
    if (instruction.write && !polled_.empty()) {
        polled_.clear();
        trace_.spins = false;
    }
    if (instruction.pipe == PIPE_S &&
        (instruction.only_cleans() ||
         is_any(Space::kGm, instruction.write.space, instruction.reads[0].space))) {
        submit_to_cache(instruction);
    } else {
        pipes_.issue(instruction);
    }
}

void Core::read_register(op::ReadRegister::Which which) {
    using enum op::ReadRegister::Which;
    if (which == kClock) {
        pause(State::kAwaitingTime);
        return;
    }
    pipes_.wait_for(PIPE_V, decoder_.label());
    const VectorRegisters& registers = datapath_.registers();
    value_read_ = which == kSum         ? registers.sum
                  : which == kExtreme   ? registers.extreme
                  : which == kKeptCount ? registers.kept_count
                                        : registers.merged_counts;
}

void Core::tell_time(uint64_t ticks) {
    value_read_ = ticks;
    state_ = State::kReady;
}

void Core::submit(const Sync& sync) {
    if (sync.what == Sync::What::kCrossCoreWait) {
        wait_for_other_cores(sync);
    } else {
        pipes_.issue(sync);
    }
}

void Core::observe(const Instruction& instruction, uint32_t step, const PipeClock& clock) {
    const bool stores = launch_.arithmetic && instruction.write.space == Space::kGm &&
                        instruction.atomic == nullptr && !launch_.observers.empty();
    const Content content = stores ? datapath_.content_of(instruction) : Content{};
    for (Observer* observer : launch_.observers) {
        observer->on_execution({index_, instruction, step, clock, card_clock_of(clock), findings_,
                                pipes_, content, identity_.sub_blocks > 1});
    }
}

void Core::execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) {
    if (std::holds_alternative<Routine>(instruction.effect)) {
        // It runs even without arithmetic, since nothing else tells what it touches.
        Instruction done = instruction;
        const std::span<const Routine::Part> parts = datapath_.execute_routine(instruction);
        std::get<Routine>(done.effect).parts = parts;
        if (!parts.empty()) {
            observe(done, step, clock);
        }
        return;
    }
    observe(instruction, step, clock);
    if (instruction.only_cleans()) {
        return;
    }
    if (instruction.write.allocation != nullptr) {
        last_stores_[instruction.write.allocation] = instruction.label;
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
    } else if (launch_.arithmetic && instruction.atomic != nullptr) {
        // Floats add up differently in another order, so the cores take turns.
        pause(State::kAwaitingTurn);
        datapath_.execute(instruction);
        pause(State::kReady);
    } else if (launch_.arithmetic) {
        datapath_.execute(instruction);
        if (const Access& far = source.allocation != nullptr ? source : instruction.write;
            far.allocation != nullptr) {
            prefetcher_.note(far);
        }
    }
}

void Core::warn_of_overrun(const Instruction& instruction) {
    findings_.raise(
        {.rule = "read-past-the-end",
         .message = "a copy reads past the end: " + instruction.reads[0].describe(),
         .sites = {site_of(kPipeNames[instruction.pipe], "reads it", instruction.label)}});
}

std::string Core::whereabouts() const {
    const Label& label = decoder_.label();
    return fmt::format("{} {} in {} at {}", cpu_.name(),
                       is_any(state_, State::kAwaitingFlag, State::kAwaitingPost) ? "waits" : "is",
                       label.name, report::SourceLocation{label.site.file, label.site.line}.text());
}

}  // namespace sunfleck::ascend
