// One cube or vector core. Its kernel runs on a fiber, and touches nothing of another core's: what
// it has for the outside it leaves in its Outbox, for the launch to take between rounds.
#pragma once

#include <optional>
#include <vector>

#include "ascend/compute/datapath.hpp"
#include "ascend/decode/decoder.hpp"
#include "ascend/pipes/pipes.hpp"
#include "sim/core.hpp"

namespace sunfleck::ascend {

/// A cross-core flag on its way.
struct Signal {
    CardClock clock;
    Label label;

    void join(const Signal& other) { clock.join(other.clock); }
};

class Core final : public engine::Core, public detail::CorePort, private Pipes::Owner {
public:
    /// Instructions in one round. It bounds the trace that waits for the time model.
    static constexpr size_t kQuantum = 8192;

    enum class State : uint8_t { kReady, kAwaitingFlag, kAwaitingTurn, kEnded };

    struct Outbox {
        struct Set {
            uint8_t mode;
            uint16_t id;
            Signal signal;
        };
        struct Use {
            GlobalAccess access;
            PipeClock clock;
        };
        std::vector<Set> sets;
        std::vector<Use> uses;
        std::vector<check::Finding> findings;
        uintptr_t zero_divisor_at = 0;  ///< the latest division that was skipped
    };

    /// Without `arithmetic`, no data moves; everything else is as usual.
    Core(uint32_t index, uint32_t blocks, const GlobalMemory& memory, bool arithmetic);

    /// A null kernel does nothing.
    void start(void (*kernel)(const void*), const void* argument);
    /// Lets the fiber go on when the core is next run. In kAwaitingTurn no other core may run then:
    /// it makes one atomic add, and stops again.
    void resume() { cpu_.wake(0); }
    State state() const { return state_; }
    Outbox& outbox() { return outbox_; }
    Trace& trace() { return trace_; }

    void receive(uint16_t id, const Signal& signal);
    const Fifo<Signal>& counter(uint16_t id) const { return counters_[id]; }
    /// Whether an access that this core made knowing `clock` comes after `earlier`.
    bool follows(const PipeClock& clock, const GlobalAccess& earlier) const;
    /// For a core that still awaits a flag when nothing can run.
    check::Finding deadlock() const;

    // CorePort
    detail::CoreIdentity identity() const override;
    [[noreturn]] void refuse(const char* name, Site site) override;
    [[noreturn]] void reject(const char* name, const char* message, Site site) override;
    void*& current_pipe() override { return current_pipe_; }
    void reserve(Space space, uint64_t end, Site site) override;
    void set_flag(AscendC::HardEvent event, int32_t id, Site site) override;
    void wait_flag(AscendC::HardEvent event, int32_t id, Site site) override;
    void barrier(pipe_t pipe, Site site) override;
    void cross_core_set(uint8_t mode, pipe_t pipe, uint16_t id, Site site) override;
    void cross_core_wait(uint16_t id, Site site) override;
    uint64_t get_value(In from, Site site) override;
    void set_value(In to, uint64_t bits, Site site) override;
    void copy(In to, In from, const AscendC::DataCopyParams& params, Site site) override;
    void copy_count(In to, In from, uint32_t elements, Site site) override;
    void copy_nd2nz(In to, In from, const AscendC::Nd2NzParams& params, Site site) override;
    void copy_padded(In to, In from, const AscendC::DataCopyExtParams& params,
                     const detail::Padding& padding, Site site) override;
    void fill(In to, const AscendC::InitConstValueParams<uint64_t>& params, Site site) override;
    void load_2d(In to, In from, In index, const AscendC::LoadData2DParams& params,
                 Site site) override;
    void load_transposed(In to, In from, const AscendC::LoadData2dTransposeParams& params,
                         Site site) override;
    void load_3d(In to, In from, const AscendC::LoadData3DGeometry& params, Site site) override;
    void set_fmatrix(uint16_t height, uint16_t width, const uint8_t* pads, bool right) override;
    void mmad(In c, In a, In b, const detail::Operand* bias, const AscendC::MmadParams& params,
              bool sparse, Site site) override;
    void fixpipe(In to, In from, const AscendC::FixpipeParamsV220& params, bool row_major,
                 Site site) override;
    void set_fixpipe_scales(In scales) override { decoder_.set_fixpipe_scales(scales); }
    void set_atomic_add(bool on, Type type) override { decoder_.set_atomic_add(on, type); }
    void vector(detail::VectorOp op, In to, In first, In second, uint64_t scalar, int64_t count,
                AscendC::RoundMode mode, Site site) override;

private:
    void execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) override;
    void send(const Step& cross_core_set, const PipeClock& clock) override;

    /// Runs one call of the kernel's. If that throws Stop, the kernel is never resumed.
    template <class Call>
    void guarded(Call call);
    void pause(State state);
    void report(check::Finding finding);
    void note_global_use(const Instruction& instruction, const Access& access,
                         GlobalAccess::Use use, uint32_t step, const PipeClock& clock);
    uint16_t flag_number(AscendC::HardEvent event, int32_t id, const Label& label) const;
    void expect_pipe(pipe_t pipe, const Label& label) const;

    const uint32_t index_;
    const uint32_t blocks_;
    const bool arithmetic_;
    engine::Cpu cpu_;
    State state_ = State::kEnded;
    size_t issued_this_round_ = 0;
    void* current_pipe_ = nullptr;
    uint64_t value_read_ = 0;

    Outbox outbox_;
    Trace trace_;
    Decoder decoder_;
    Pipes pipes_;
    Datapath datapath_;

    std::array<Fifo<Signal>, kCrossCoreIds> counters_;
    std::vector<CardClock> epochs_;  // what was known after each cross-core wait
    uint16_t awaited_id_ = 0;
    Site awaiting_site_;
};

}  // namespace sunfleck::ascend
