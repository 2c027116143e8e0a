// One of a Tensix core's five RISC-V CPUs.
#pragma once

#include "blackhole/chip/core_image.hpp"
#include "blackhole/chip/kernel_cpu.hpp"
#include "blackhole/tensix/transfer_ledger.hpp"

namespace sunfleck::blackhole {

class Tensix;

class Processor final : public KernelCpu {
public:
    Processor(Tensix& core, const Home& home, Role cpu_role);

    /// KernelCpu::enter, for the calls that only a Tensix kernel is given.
    [[gnu::always_inline]] static Processor& enter() { return of(KernelCpu::enter()); }
    /// The same for a call that brings its name, which it translates.
    [[gnu::always_inline]] static Processor& enter(const char*& name) {
        Processor& cpu = enter();
        name = cpu.lasting(name);
        return cpu;
    }
    [[gnu::always_inline]] static Processor& of(KernelCpu& cpu) {
        SUNFLECK_ASSERT(cpu.kind() == TileKind::kTensix);
        return static_cast<Processor&>(cpu);
    }

    /// `facts` are what the kernel can read about itself without a call.
    void load(KernelCode code, const device::CpuView& facts, const Observers& observers,
              Cycles time);

    using KernelCpu::tell;
    template <class... Parameters, class... Arguments>
    [[gnu::always_inline]] void tell(void (Observer::*event)(Processor&, Parameters...),
                                     Arguments&&... arguments) {
        observers().tell(event, *this, arguments...);
    }

    std::string wait_text() const override;
    /// Whether the label says what its wait for free pages is for.
    void set_space_is_labelled(bool labelled) { space_is_labelled_ = labelled; }

    /// The arithmetic that its unit has done since the load.
    uint64_t operations() const { return operations_; }
    void count_operations(uint64_t count) { operations_ += count; }

    Tensix& tensix;
    const Role role;
    TransferLedger transfers;

private:
    void finish() override;

    bool space_is_labelled_ = false;
    uint64_t operations_ = 0;
};

}  // namespace sunfleck::blackhole
