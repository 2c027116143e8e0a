// A program on the four cores of an X280 cluster, with its view of some regions of one DRAM bank.
//
// Like the dispatcher it runs between rounds, on the host's thread, so it may touch the card
// freely. Its window has, beside its data and stacks:
//
//     0x0000'1000  A page for its arguments.
//     0x7400'0000  The table that spares a probe for the lines in the cache: see jit/probes.hpp.
//     0x7800'0000  The regions, with holes between them.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "blackhole/chip/kernel_cpu.hpp"
#include "blackhole/x280/cache.hpp"
#include "blackhole/x280/costs.hpp"

namespace sunfleck::blackhole {

class Cluster;

class X280Cpu final : public KernelCpu {
public:
    X280Cpu(Cluster& owner, const Home& home, const char* title, unsigned number);

    /// KernelCpu::enter, for the calls that only an X280 program is given.
    [[gnu::always_inline]] static X280Cpu& enter() {
        return static_cast<X280Cpu&>(KernelCpu::enter());
    }

    /// Calls a function of the program, by its address in the window.
    uint64_t call(uint64_t function, uint64_t first = 0, uint64_t second = 0, uint64_t third = 0) {
        return running_library().enter(function, first, second, third);
    }
    /// What its library reads or writes for it, through the cache.
    void copy_from(void* to, uint64_t pointer, size_t bytes);
    void copy_to(uint64_t pointer, const void* from, size_t bytes);
    template <class Object>
    Object load(uint64_t pointer) {
        Object object;
        copy_from(&object, pointer, sizeof object);
        return object;
    }
    using KernelCpu::load;
    /// Does nothing if the pointer is null.
    template <class Object>
    void store(uint64_t pointer, const Object& object) {
        if (pointer != 0) {
            copy_to(pointer, &object, sizeof object);
        }
    }

    Cluster& cluster;

private:
    bool run(bool (*main)()) override;
};

class Cluster : public sim::Core {
public:
    static constexpr unsigned kCores = 4;
    static constexpr uint32_t kArguments = device::kZerosAddress;
    static constexpr uint64_t kMostRegionBytes = uint64_t{2} << 30;

    struct Region {
        std::string name;
        uint32_t address;  ///< In the bank, on a line's start.
        uint32_t bytes;
        uint32_t view = 0;
    };
    /// All that is referred to must outlive it.
    struct Setup {
        /// For reports: "thread 1". They leave the core out, so that one mistake is one finding.
        std::string name;
        TileId tile;
        TileId bank;
        std::byte* bank_memory;
        X280Clock clock;
        std::vector<Region> regions;
        jit::Binary binary;
        std::span<const jit::Import> imports;
        bool is_checked;
        const report::Severities& severities;
        const settings::Values& settings;
    };
    /// Throws std::runtime_error if the process has no room for it, and jit::BuildError.
    explicit Cluster(Setup setup);

    // For the system.

    void start(Cycles time, const Observers& observers);
    /// Runs up to `round_end`, and on to `quiet_end` unless it does something that others see.
    void run(Cycles round_end, Cycles quiet_end);
    /// Abandons the program. What is dirty in the cache is lost.
    void unload();
    KernelOutput& output() { return output_; }

    // For the program's library.

    X280Cpu& cpu(unsigned number) { return cpus_[number]; }
    const std::vector<Region>& regions() const { return regions_; }
    std::byte* window() const { return addresses_.base(); }
    const jit::MeteredLibrary& library() const { return *code_.library; }
    /// The caller has done what others see, so it must not get far ahead of them.
    void keep_pace(X280Cpu& caller) { end_window_at(caller, round_end_); }
    /// An access of the program's or for it. Fails if it leaves its region.
    void touch(X280Cpu& caller, uint32_t pointer, size_t bytes, jit::Probed kind, uintptr_t site);
    /// Writes back and drops the lines that cover these bytes of a region.
    void flush(X280Cpu& caller, const Region& region, uint64_t offset, uint64_t bytes);
    void flush_all(X280Cpu& caller);
    void check_stack(X280Cpu& caller, uintptr_t site);

    const std::string name;
    const TileId tile;
    const TileId bank;
    std::byte* const bank_memory;
    const X280Clock clock;

private:
    friend class X280Cpu;

    /// What a core does, from the start to its end.
    virtual void serve(X280Cpu& cpu) = 0;

    static void probe(uintptr_t address, uint64_t bytes, jit::Probed kind, uintptr_t site);

    const char* explain_access(uintptr_t address) const override;
    bool skip_division(ucontext_t& context) override {
        return KernelCpu::running().pass_division(context);
    }

    AddressSpace addresses_;
    std::vector<Region> regions_;
    Cache cache_;
    KernelCode code_;
    KernelOutput output_;

    std::deque<X280Cpu> cpus_;
    Cycles round_end_ = 0;
};

}  // namespace sunfleck::blackhole
