// One of a Tensix core's five RISC-V CPUs.
#pragma once

#include "blackhole/chip/core_image.hpp"
#include "blackhole/chip/kernel_cpu.hpp"
#include "blackhole/tensix/noc_interface.hpp"
#include "blackhole/tensix/transfer_ledger.hpp"
#include "blackhole/tensix/transfers_ahead.hpp"
#include "blackhole/tensix/trial.hpp"

namespace sunfleck::blackhole {

class Tensix;

class Processor final : public KernelCpu {
public:
    Processor(Tensix& core, const Home& home, Role cpu_role);

    /// KernelCpu::enter, for the calls that only a Tensix kernel is given.
    [[gnu::always_inline]] static Processor& enter() { return of(KernelCpu::enter()); }
    [[gnu::always_inline]] static Processor& enter_ahead() { return of(KernelCpu::enter_ahead()); }
    /// The same for a call that brings its name, which it translates.
    [[gnu::always_inline]] static Processor& enter_ahead(const char*& name) {
        Processor& cpu = enter_ahead();
        name = cpu.lasting(name);
        return cpu;
    }
    [[gnu::always_inline]] static Processor& of(KernelCpu& cpu) {
        SUNFLECK_DEBUG_ASSERT(cpu.kind() == TileKind::kTensix);
        return static_cast<Processor&>(cpu);
    }

    /// `facts` are what the kernel can read about itself without a call.
    void load(KernelCode code, const device::CpuView& facts, const Start& start);

    /// See device::RuntimeCalls.
    uint32_t call_overlay(uint32_t overlay, bool is_fresh, uint32_t first, uint32_t second);

    using KernelCpu::tell;
    template <class... Parameters, class... Arguments>
    [[gnu::always_inline]] void tell(void (Observer::*event)(Processor&, Parameters...),
                                     Arguments&&... arguments) {
        observers().tell(event, *this, arguments...);
    }

    std::string wait_text() const override;
    /// Whether the label says what its wait for free pages is for.
    bool space_is_labelled() const { return space_is_labelled_; }
    void set_space_is_labelled(bool labelled) { space_is_labelled_ = labelled; }

    /// The arithmetic that its unit has done since the load.
    uint64_t operations() const { return operations_; }
    void count_operations(uint64_t count) { operations_ += count; }

    const PlacedArguments& arguments() const { return arguments_; }
    /// A mover's.
    NocInterface& interface(unsigned noc) { return (*interfaces_)[noc]; }

    Tensix& tensix;
    const Role role;
    /// device::kOnNoc1 if a what-if sends its transfers over the other NoC, or else 0.
    uint8_t other_noc = 0;
    /// Null, except for a mover under a what-if.
    std::unique_ptr<Trial> trial;
    TransferLedger transfers;
    TransfersAhead ahead;
    /// For each of its core's buffers: the pages pushed before its latest task.
    std::vector<uint32_t> pushed_before_task;

private:
    void finish() override;
    void end_batch() override {
        if (trial != nullptr) {
            trial->end_batch();
        }
    }
    void opening_tape() override {
        ahead.has_ordinary = !transfers.nocs[0].is_quiet() || !transfers.nocs[1].is_quiet();
    }

    std::unique_ptr<std::array<NocInterface, 2>> interfaces_;
    PlacedArguments arguments_;
    bool space_is_labelled_ = false;
    uint64_t operations_ = 0;
};

}  // namespace sunfleck::blackhole
