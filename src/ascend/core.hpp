// One cube or vector core. Its kernel runs on a fiber, and each AscendC call goes through `issue`:
// the decoder checks and lowers it, the pipes decide when it runs, and the datapath does it.
//
// While it runs, a core touches nothing of another's. What it has for the outside it leaves in its
// outbox, findings and trace, for the card to take between rounds. The one exception is GM, where
// an unordered pair of accesses is a race.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ascend/chip/observer.hpp"
#include "ascend/compute/datapath.hpp"
#include "ascend/decode/decoder.hpp"
#include "ascend/pipes/pipes.hpp"
#include "base/settings.hpp"
#include "sim/core.hpp"

namespace sunfleck::ascend {

/// A cross-core flag on its way.
struct Signal {
    CardClock clock;
    Label label;

    void join(const Signal& other) { clock.join(other.clock); }
};

/// What the cores of a launch have in common. None of them changes it.
struct LaunchFacts {
    uint32_t blocks;
    /// Without it no data moves; everything else is as usual.
    bool arithmetic;
    const GlobalMemory& memory;
    const report::Severities& severities;
    /// The device's, pinned.
    const settings::Values& settings;
    Observers observers;
    /// True once the launch will be abandoned after this round. Any thread may ask.
    std::function<bool()> is_abandoned;
};

class Core final : public sim::Core,
                   public detail::CorePort,
                   private Decoder::Output,
                   private Pipes::Owner {
public:
    /// Calls in one round. It bounds the trace that waits for the time model.
    static constexpr size_t kQuantum = 8192;
    /// Calls between two looks at whether the launch is abandoned.
    static constexpr size_t kCallsPerLook = 64;

    enum class State : uint8_t { kReady, kAwaitingFlag, kAwaitingTurn, kEnded };

    struct Outbox {
        struct Set {
            uint8_t mode;
            uint16_t id;
            Signal signal;
        };
        std::vector<Set> sets;
        uintptr_t zero_divisor_at = 0;  ///< the latest division that was skipped
    };

    Core(uint32_t index, const LaunchFacts& launch);

    /// A null kernel does nothing.
    void start(void (*kernel)(const void*), const void* argument);
    /// Lets the fiber go on when the core is next run. In kAwaitingTurn no other core may run then:
    /// it makes one atomic add, and stops again.
    void resume() { cpu_.wake(0); }
    State state() const { return state_; }
    Outbox& outbox() { return outbox_; }
    Findings& findings() { return findings_; }
    Trace& trace() { return trace_; }

    void receive(uint16_t id, const Signal& signal);
    const Fifo<Signal>& counter(uint16_t id) const { return counters_[id]; }
    /// For a core that still awaits a flag when nothing can run.
    report::Finding deadlock() const;
    /// "the cube kernel is in Mmad at file:line", for a kernel that has not ended.
    std::string whereabouts() const;

    // CorePort
    detail::CoreIdentity identity() const override;
    void*& current_pipe() override { return current_pipe_; }
    uint64_t issue(const detail::Descriptor& descriptor) override;

private:
    // sim::Core, in zero_divisor.cpp
    bool skip_division(ucontext_t& context) override;
    // Decoder::Output
    void submit(const Instruction& instruction) override { pipes_.issue(instruction); }
    void submit(const Sync& sync) override;
    // Pipes::Owner
    void execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) override;
    void send(const Step& cross_core_set, const PipeClock& clock) override;

    /// Runs one call of the kernel's. After an error the kernel is never resumed.
    template <class Call>
    void guarded(Call call);
    void pause(State state);
    void wait_for_other_cores(const Sync& wait);
    void warn_of_overrun(const Instruction& instruction);
    const CardClock* card_clock_of(const PipeClock& clock) const;

    const uint32_t index_;
    const LaunchFacts launch_;
    sim::Cpu cpu_;
    State state_ = State::kEnded;
    size_t issued_this_round_ = 0;
    void* current_pipe_ = nullptr;
    uint64_t value_read_ = 0;

    Outbox outbox_;
    Findings findings_;
    Trace trace_;
    Decoder decoder_;
    Pipes pipes_;
    Datapath datapath_;

    std::array<Fifo<Signal>, kCrossCoreIds> counters_;
    /// What was known after each cross-core wait. Observers keep pointers to them.
    std::vector<std::unique_ptr<const CardClock>> epochs_;
    uint16_t awaited_id_ = 0;
};

}  // namespace sunfleck::ascend
