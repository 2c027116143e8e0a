#include "ascend/core.hpp"

#include <cinttypes>
#include <stdexcept>

#include "ascend/chip/flag_network.hpp"

namespace sunfleck::ascend {

detail::CorePort& detail::current_core() {
    engine::Cpu* cpu = engine::Cpu::current();
    if (cpu == nullptr) {
        throw std::logic_error(
            "an AscendC function was called outside a kernel; start the kernel with DeviceGemm or "
            "sunfleck::ascend::launch");
    }
    return static_cast<ascend::Core&>(cpu->core());
}

Core::Core(uint32_t index, uint32_t blocks, const GlobalMemory& memory, bool arithmetic)
    : index_(index),
      blocks_(blocks),
      arithmetic_(arithmetic),
      cpu_(*this, is_cube(index) ? "the cube kernel" : "the vector kernel", index),
      decoder_(memory, is_cube(index),
               [this](const Instruction& instruction) { pipes_.issue(instruction); }),
      pipes_(*this, trace_) {}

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

void Core::report(check::Finding finding) {
    finding.cores = {index_ / kCoresPerBlock};
    check::add_grouped(outbox_.findings, std::move(finding));
}

// Unwinding the kernel would run its destructors, which issue more instructions.
template <class Call>
void Core::guarded(Call call) {
    bool stopped = false;
    try {
        call();
    } catch (Stop& stop) {
        report(std::move(stop.finding));
        stopped = true;
    }
    if (stopped) {
        pause(State::kEnded);
    } else if (++issued_this_round_ >= kQuantum) {
        pause(State::kReady);
    }
}

void Core::execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) {
    using Use = GlobalAccess::Use;
    note_global_use(instruction, instruction.reads[0], Use::kRead, step, clock);
    note_global_use(instruction, instruction.write, instruction.atomic ? Use::kAdd : Use::kWrite,
                    step, clock);
    if (instruction.pipe == PIPE_S && !instruction.write) {
        if (!arithmetic_ && instruction.reads[0].allocation == nullptr) {
            ascend::refuse(instruction.label, "not-modelled",
                           "a run without arithmetic has no value in UB");
        }
        value_read_ = datapath_.read_element(instruction);
    } else if (arithmetic_ && instruction.atomic) {
        // Floats add up differently in another order, so the cores take turns.
        pause(State::kAwaitingTurn);
        datapath_.execute(instruction);
        pause(State::kReady);
    } else if (arithmetic_) {
        datapath_.execute(instruction);
    }
}

void Core::note_global_use(const Instruction& instruction, const Access& access,
                           GlobalAccess::Use use, uint32_t step, const PipeClock& clock) {
    if (access.allocation == nullptr) {
        return;
    }
    if (access.at.end() > access.allocation->bytes) {
        report(
            {.severity = check::Severity::kWarning,
             .rule = "read-past-the-end",
             .message = "a copy reads past the end: " + access.describe(),
             .fix =
                 "copy only what the allocation holds; the card faults if nothing lies behind it",
             .sites = {site_of(kPipeNames[instruction.pipe], "reads it", instruction.label)}});
    }
    if (!access.allocation->read_only) {
        outbox_.uses.push_back(
            {{access.allocation, access.at, instruction.label, step, static_cast<uint8_t>(index_),
              static_cast<uint8_t>(instruction.pipe), use},
             clock});
    }
}

bool Core::follows(const PipeClock& clock, const GlobalAccess& earlier) const {
    if (earlier.core == index_) {
        return clock[earlier.pipe] >= earlier.step;
    }
    return clock[kEpoch] != 0 &&
           epochs_[clock[kEpoch] - 1][earlier.core * kPipes + earlier.pipe] >= earlier.step;
}

void Core::send(const Step& cross_core_set, const PipeClock& clock) {
    Signal signal{clock[kEpoch] != 0 ? epochs_[clock[kEpoch] - 1] : CardClock{},
                  cross_core_set.label};
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        signal.clock[index_ * kPipes + pipe] = clock[pipe];
    }
    outbox_.sets.push_back({cross_core_set.mode, cross_core_set.flag, signal});
}

void Core::receive(uint16_t id, const Signal& signal) {
    counters_[id].push(signal);
    if (counters_[id].size() > kCrossCoreCounterLimit) {
        report({.rule = "flag-overflow",
                .message = text(
                    "cross-core flag %d can be set more than %zu times before it is waited for", id,
                    kCrossCoreCounterLimit),
                .fix = "make the sender wait for an answer at least that often",
                .sites = {site_of("a core", "sets it", signal.label)}});
    }
    if (state_ == State::kAwaitingFlag && id == awaited_id_) {
        state_ = State::kReady;
    }
}

check::Finding Core::deadlock() const {
    check::Finding finding{
        .rule = "deadlock",
        .fix = "every core that a cross-core flag's mode names must set it, once for each wait",
        .cores = {index_ / kCoresPerBlock}};
    const std::string blocked = pipes_.explain_blocked(finding);
    const char* kind = is_cube(index_) ? "the cube core" : "a vector core";
    finding.message =
        text("deadlock: %s waits for cross-core flag %d, which nothing more can set%s%s", kind,
             awaited_id_, blocked.empty() ? "" : "; ", blocked.c_str());
    finding.sites.push_back(site_of(kind, "waits", {"CrossCoreWaitFlag", awaiting_site_}));
    return finding;
}

detail::CoreIdentity Core::identity() const {
    const bool cube = is_cube(index_);
    return {cube ? AscendC::AIC : AscendC::AIV, index_ / kCoresPerBlock,
            cube ? 0 : index_ % kCoresPerBlock - 1, blocks_};
}

void Core::refuse(const char* name, Site site) {
    guarded([&] {
        ascend::refuse({name, site}, "not-modelled", "it is declared, but not modelled");
    });
    __builtin_unreachable();
}

void Core::reject(const char* name, const char* message, Site site) {
    guarded([&] { ascend::refuse({name, site}, "bad-parameter", "%s", message); });
    __builtin_unreachable();
}

void Core::reserve(Space space, uint64_t end, Site site) {
    guarded([&] {
        const int64_t most = space == Space::kFix ? kReservableFixBytes : facts(space).bytes;
        if (space == Space::kNone) {
            ascend::refuse({"InitBuffer", site}, "not-modelled",
                           "a buffer at this TPosition is not modelled");
        }
        if (end > static_cast<uint64_t>(most)) {
            ascend::refuse({"InitBuffer", site}, "out-of-range",
                           "the buffers need %" PRIu64 " bytes, but %s has %" PRId64, end,
                           facts(space).name, most);
        }
    });
}

void Core::expect_pipe(pipe_t pipe, const Label& label) const {
    if (static_cast<size_t>(pipe) >= kPipes || pipe == PIPE_S) {
        ascend::refuse(label, "bad-parameter", "it cannot be given this pipe");
    }
}

uint16_t Core::flag_number(AscendC::HardEvent event, int32_t id, const Label& label) const {
    const auto number = static_cast<size_t>(event);
    if (number >= kEvents.size() || id < 0 || id >= static_cast<int32_t>(kIdsPerEvent)) {
        ascend::refuse(label, "bad-parameter",
                       "the event id is %d, outside 0 to 7, or the event is MAX", id);
    }
    const bool cube = is_cube(index_);
    if (!has_pipe(cube, kEvents[number].source) || !has_pipe(cube, kEvents[number].target)) {
        ascend::refuse(label, "wrong-core",
                       "a %s core lacks a pipe of %s; put this code under `if constexpr (CORE_TYPE "
                       "== AscendC::%s)`",
                       cube ? "cube" : "vector", kEvents[number].name, cube ? "AIV" : "AIC");
    }
    return number * kIdsPerEvent + id;
}

void Core::set_flag(AscendC::HardEvent event, int32_t id, Site site) {
    guarded([&] { pipes_.set_flag(flag_number(event, id, {"SetFlag", site}), site); });
}

void Core::wait_flag(AscendC::HardEvent event, int32_t id, Site site) {
    guarded([&] { pipes_.wait_flag(flag_number(event, id, {"WaitFlag", site}), site); });
}

void Core::barrier(pipe_t pipe, Site site) {
    guarded([&] {
        const Label label{"PipeBarrier", site};
        if (pipe == PIPE_ALL) {
            pipes_.drain(label);
        } else {
            expect_pipe(pipe, label);
            pipes_.issue(pipe, {.kind = Kind::kBarrier, .label = label});
        }
    });
}

void Core::cross_core_set(uint8_t mode, pipe_t pipe, uint16_t id, Site site) {
    guarded([&] {
        const Label label{"CrossCoreSetFlag", site};
        expect_pipe(pipe, label);
        if (id >= kCrossCoreIds || mode > 2 || (mode == 1 && is_cube(index_))) {
            ascend::refuse(
                label, "bad-parameter",
                "it has id %d and mode %d; ids are 0 to 15, and modes 0, 2 and, on vector cores, 1",
                id, mode);
        }
        if (!has_pipe(is_cube(index_), pipe)) {
            ascend::refuse(label, "wrong-core", "this kind of core has no PIPE_%s",
                           kPipeNames[pipe]);
        }
        pipes_.issue(pipe, {.kind = Kind::kCrossCoreSet, .mode = mode, .flag = id, .label = label});
    });
}

void Core::cross_core_wait(uint16_t id, Site site) {
    guarded([&] {
        if (id >= kCrossCoreIds) {
            ascend::refuse({"CrossCoreWaitFlag", site}, "bad-parameter",
                           "the id is %d, outside 0 to 15", id);
        }
        trace_.issues.push({Issue::What::kCrossCoreWait, static_cast<uint8_t>(id), site});
        if (counters_[id].empty()) {
            awaited_id_ = id;
            awaiting_site_ = site;
            pause(State::kAwaitingFlag);
        }
        CardClock known = counters_[id].pop().clock;
        if (!epochs_.empty()) {
            known.join(epochs_.back());
        }
        epochs_.push_back(known);
        PipeClock learnt;
        for (size_t pipe = 0; pipe < kPipes; ++pipe) {
            learnt[pipe] = known[index_ * kPipes + pipe];
        }
        learnt[kEpoch] = epochs_.size();
        pipes_.scalar_clock().join(learnt);
    });
}

uint64_t Core::get_value(In from, Site site) {
    guarded([&] {
        const Label label{"GetValue", site};
        pipes_.issue({.label = label,
                      .cost = {cost::kScalarAccess, 0},
                      .reads = {decoder_.element(from, false, label)}});
    });
    return value_read_;
}

void Core::set_value(In to, uint64_t bits, Site site) {
    guarded([&] {
        const Label label{"SetValue", site};
        pipes_.issue({.label = label,
                      .cost = {cost::kScalarAccess, 0},
                      .write = decoder_.element(to, true, label),
                      .effect = Fill{bits}});
    });
}

void Core::copy(In to, In from, const AscendC::DataCopyParams& params, Site site) {
    guarded([&] { decoder_.copy(to, from, params, site); });
}

void Core::copy_count(In to, In from, uint32_t elements, Site site) {
    guarded([&] { decoder_.copy_count(to, from, elements, site); });
}

void Core::copy_nd2nz(In to, In from, const AscendC::Nd2NzParams& params, Site site) {
    guarded([&] { decoder_.copy_nd2nz(to, from, params, site); });
}

void Core::copy_padded(In to, In from, const AscendC::DataCopyExtParams& params,
                       const detail::Padding& padding, Site site) {
    guarded([&] { decoder_.copy_padded(to, from, params, padding, site); });
}

void Core::fill(In to, const AscendC::InitConstValueParams<uint64_t>& params, Site site) {
    guarded([&] { decoder_.fill(to, params, site); });
}

void Core::load_2d(In to, In from, In index, const AscendC::LoadData2DParams& params, Site site) {
    guarded([&] { decoder_.load_2d(to, from, index, params, site); });
}

void Core::load_transposed(In to, In from, const AscendC::LoadData2dTransposeParams& params,
                           Site site) {
    guarded([&] { decoder_.load_transposed(to, from, params, site); });
}

void Core::load_3d(In to, In from, const AscendC::LoadData3DGeometry& params, Site site) {
    guarded([&] { decoder_.load_3d(to, from, params, site); });
}

void Core::set_fmatrix(uint16_t height, uint16_t width, const uint8_t* pads, bool right) {
    decoder_.set_fmatrix(int64_t{height} * width, (pads[0] | pads[1] | pads[2] | pads[3]) != 0,
                         right);
}

void Core::mmad(In c, In a, In b, const detail::Operand* bias, const AscendC::MmadParams& params,
                bool sparse, Site site) {
    guarded([&] { decoder_.mmad(c, a, b, bias, params, sparse, site); });
}

void Core::fixpipe(In to, In from, const AscendC::FixpipeParamsV220& params, bool row_major,
                   Site site) {
    guarded([&] { decoder_.fixpipe(to, from, params, row_major, site); });
}

void Core::vector(detail::VectorOp op, In to, In first, In second, uint64_t scalar, int64_t count,
                  AscendC::RoundMode mode, Site site) {
    guarded([&] { decoder_.vector(op, to, first, second, scalar, count, mode, site); });
}

}  // namespace sunfleck::ascend
