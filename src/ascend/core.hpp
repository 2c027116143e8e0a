// One cube or vector core. Its kernel runs on a fiber, and each AscendC call goes through `issue`:
// the decoder checks and lowers it, the pipes decide when it runs, and the datapath does it.
//
// While it runs, a core touches nothing of another's. What it has for the outside it leaves in its
// outbox, findings and trace, for the card to take between rounds. The one exception is GM, where
// an unordered pair of accesses is a race.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "ascend/chip/observer.hpp"
#include "ascend/compute/datapath.hpp"
#include "ascend/compute/prefetcher.hpp"
#include "ascend/decode/decoder.hpp"
#include "ascend/pipes/pipes.hpp"
#include "ascend/post_office.hpp"
#include "ascendc/launch.h"
#include "base/settings.hpp"
#include "sim/core.hpp"

namespace sunfleck::ascend {

/// What the cores of a launch have in common. None of them changes it.
struct LaunchFacts {
    detail::KernelEntry entry;
    /// The cube cores of the card that it takes, each with its vector cores.
    uint32_t blocks;
    /// Without it no data moves; everything else is as usual.
    bool arithmetic;
    const GlobalMemory& memory;
    const report::Severities& severities;
    /// The device's, pinned.
    const settings::Values& settings;
    Observers observers;
    /// The exceptions. A core may use the first in its turn.
    PostOffice& post_office;
    Arena& arena;
    /// True once the launch will be abandoned after this round. Any thread may ask.
    std::function<bool()> is_abandoned;
};

/// The latest store to each allocation.
using LastStores = std::map<const Allocation*, Label>;

class Core final : public sim::Core,
                   public detail::CorePort,
                   private Decoder::Output,
                   private Pipes::Owner {
public:
    /// Calls between two looks at whether the launch is abandoned.
    static constexpr size_t kCallsPerLook = 64;

    enum class State : uint8_t {
        kReady,
        kAwaitingFlag,
        kAwaitingPost,
        kAwaitingTurn,
        kAwaitingTime,
        kEnded
    };

    struct Outbox {
        struct Set {
            uint8_t mode;
            uint16_t id;
            Signal signal;
        };
        std::vector<Set> sets;
        std::vector<Post> posts;
        std::string printed;
        uintptr_t zero_divisor_at = 0;  ///< the latest division that was skipped
    };

    Core(uint32_t index, const LaunchFacts& launch);
    ~Core() override;

    /// It runs each of its blocks in turn, if the launch has any for it.
    void start();
    /// Lets the fiber go on when the core is next run. In kAwaitingTurn no other core may run then:
    /// it makes one atomic store or one poll, and stops again.
    void resume() { cpu_.wake(0); }
    /// Calls in one round. It bounds the trace that waits for the time model, which should stay in
    /// the host's cache. A cube core's turn is longer, since it must first bring its L1 back there.
    size_t quantum() const { return is_cube(index_) ? 8192 : 512; }
    State state() const { return state_; }
    /// Whether a finding has ended its kernel.
    bool has_failed() const { return has_failed_; }
    Outbox& outbox() { return outbox_; }
    Findings& findings() { return findings_; }
    uint32_t block() const { return findings_.block(); }
    Trace& trace() { return trace_; }
    const LastStores& last_stores() const { return last_stores_; }

    void receive(uint16_t id, const Signal& signal);
    const Fifo<Signal>& counter(uint16_t id) const { return counters_[id]; }
    /// Each of these ends a wait if it can: kAwaitingPost, and kAwaitingTime.
    void look_for_post();
    void tell_time(uint64_t ticks);
    /// For a core that still waits or polls when nothing else can run.
    report::Finding deadlock() const;
    /// In kAwaitingFlag.
    uint16_t awaited_id() const { return awaited_id_; }
    /// Whether a cross-core set of its own is stuck behind a wait of its pipe.
    bool holds_a_set_back() const { return pipes_.holds_a_cross_core_set(); }
    /// "the cube kernel is in Mmad at file:line", for a kernel that has not ended.
    std::string whereabouts() const;

    // CorePort
    detail::CoreIdentity identity() const override { return identity_; }
    void*& current_pipe() override { return current_pipe_; }
    uint64_t issue(const detail::Descriptor& descriptor) override;

private:
    // sim::Core, in zero_divisor.cpp
    bool skip_division(ucontext_t& context) override;
    // Decoder::Output
    void submit(const Instruction& instruction) override;
    void submit(const Sync& sync) override;
    void mail(op::Mail::What what, uintptr_t mailbox) override;
    void read_register(op::ReadRegister::Which which) override;
    void give(uint64_t value) override { value_read_ = value; }
    void print(const std::string& text) override { outbox_.printed += text; }
    const std::byte* peek(const Access& access) override { return datapath_.start(access); }
    // Pipes::Owner
    void execute(const Instruction& instruction, uint32_t step, const PipeClock& clock) override;
    void send(Step cross_core_set, const Label& label, const PipeClock& clock) override;

    /// Runs one call of the kernel's. After an error the kernel is never resumed.
    template <class Call>
    void guarded(Call call);
    void pause(State state);
    void observe(const Instruction& instruction, uint32_t step, const PipeClock& clock);
    void warn_of_overrun(const Instruction& instruction);

    // core_debugger.cpp
    void show_to_debugger(uint32_t block_step) const;

    // core_sharing.cpp
    void wait_for_other_cores(const Sync& wait);
    report::Finding explain_wait() const;
    /// For the scalar unit's accesses to GM.
    void submit_to_cache(Instruction instruction);
    void post(uintptr_t address, bool is_line);
    const CardClock* card_clock_of(const PipeClock& clock) const;
    CardClock vouched_by(const PipeClock& clock) const;
    /// The scalar unit learns what another core knew.
    void learn(CardClock known);

    const uint32_t index_;
    const LaunchFacts launch_;
    sim::Cpu cpu_;
    State state_ = State::kEnded;
    bool has_failed_ = false;
    bool may_end_round_ = true;
    size_t issued_this_round_ = 0;
    detail::CoreIdentity identity_{};
    void* current_pipe_ = nullptr;
    uint64_t value_read_ = 0;

    Outbox outbox_;
    Findings findings_;
    Trace trace_;
    Decoder decoder_;
    Pipes pipes_;
    Datapath datapath_;
    Prefetcher prefetcher_;
    LastStores last_stores_;

    std::array<Fifo<Signal>, kCrossCoreIds> counters_;
    /// What was known after each cross-core wait. Observers keep pointers to them.
    std::vector<std::unique_ptr<const CardClock>> epochs_;
    uint16_t awaited_id_ = 0;
    uintptr_t awaited_mailbox_ = 0;
    uint32_t mail_reader_ = 0;
    uint32_t posts_made_ = 0;

    std::map<uintptr_t, bool> cached_lines_;  // whether each is dirty
    bool has_cleaned_ = false;
    /// The words that it has polled since it last wrote anything, with the post that it saw.
    std::map<uintptr_t, uint64_t> polled_;
};

}  // namespace sunfleck::ascend
