// The calls of math's CPU: taking Dst, and running the matrix unit on it.
#include <fmt/format.h>

#include <cstring>

#include "base/assert.hpp"
#include "base/debugger.hpp"
#include "blackhole/compute/operations.hpp"
#include "blackhole/compute/units.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using device::Mode;
using device::Operation;
namespace costs = compute_costs;

constexpr const char* kOrder =
    "The order is tile_regs_acquire, math, tile_regs_commit, tile_regs_wait, pack, "
    "tile_regs_release.";

void take_section(Processor& cpu, ComputeEngine& engine) {
    const char* const what = "pack to free Dst with tile_regs_release";
    cpu.await({what}, [&] { return !engine.dst.full(); });
    engine.allocate_dst();
    // With nothing left to pack, the host can use the same storage again and find it in its cache.
    const uint8_t storage = engine.dst.empty() ? 0 : 1 - engine.dst.front().storage;
    engine.dst.back() = {.storage = storage};
    engine.math_unit.holds_dst = true;
    cpu.take_step({Step::Kind::kTake, kDstStamps + engine.dst.back_index()}, {kWaitLabelled}, what);
    cpu.spend(0);
}

void init() {
    Processor& cpu = Processor::enter_ahead();
    cpu.work(costs::kInit);
}

void acquire() {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    if (engine.math_unit.holds_dst) [[unlikely]] {
        cpu.report("dst-order", {.fix = kOrder},
                   "tile_regs_acquire comes twice with no tile_regs_commit between");
        return;
    }
    take_section(cpu, engine);
}

void commit() {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    held_section(cpu, "tile_regs_commit");
    const Cycles ready_at = cpu.take_step(
        {Step::Kind::kGive, kDstStamps + engine.dst.back_index(), 1, costs::kMathLatency});
    engine.math_unit.holds_dst = false;
    cpu.tell(&Observer::passed_dst, engine.dst.produced);
    SUNFLECK_DEBUG_ASSERT(!engine.dst.full());
    ++engine.dst.produced;
    cpu.tensix.cpu(Role::kPack).wake(ready_at);
}

/// Notes a matmul for later, and returns how long the card takes over it.
Cycles owe_product(ComputeEngine& engine, const SourceBank& bank, math::DstTile dst,
                   uint16_t written) {
    engine.backlog.add(OwedProduct{bank.a, bank.b, dst, written, bank.flags});
    // The copy of its operands is about to be reused, or gdb may look at Dst.
    if (!bank.in_l1 || debugger::is_attached()) {
        engine.backlog.settle();
    }
    const Cycles each = engine.config.fidelity_phases * costs::kMatmulPhase + costs::kMatmulStart;
    return each * bank.a.tiles * bank.b.tiles;
}

void matrix(const char* name, Mode mode, uint32_t index) {
    Processor& cpu = Processor::enter_ahead(name);
    ComputeEngine& engine = engine_of(cpu);
    DstSection& section = held_section(cpu, name);
    const math::DstTile dst = engine.dst_tile(cpu, name, section, index);
    const char* const what = "unpack to deliver the operands of this call";
    cpu.await({what}, [&] { return !engine.sources.empty(); });
    SourceBank& bank = engine.sources.front();
    if (bank.mode != mode) [[unlikely]] {
        cpu.fail("compute-paths",
                 "math runs {}, but unpack has delivered the operands of another kind of call. "
                 "Unpack, math and pack must all take the same branches",
                 name);
    }
    if ((bank.flags & device::kMathHasItsOwnInit) != 0) [[unlikely]] {
        if (engine.math_unit.mode != mode) {
            cpu.fail("missing-init", "{} needs llk_math_eltwise_binary_init for the same operation",
                     name);
        }
        bank.flags |= engine.math_unit.flags;
    }
    engine.math_unit.dst_offset = index * math::kFaceRows;
    uint32_t tiles = 1;
    uint32_t cycles = 0;
    if (mode.operation == Operation::kMatmul) {
        tiles = bank.a.tiles * bank.b.tiles;
        engine.dst_tile(cpu, name, section, index + tiles - 1);  // The block must fit.
        cycles = owe_product(engine, bank, dst, section.written >> index);
    } else {
        engine.backlog.settle();
        section.holds_reduction |= mode.reduction != 0;
        cycles = run_on_one_tile(bank, dst, engine.precision());
    }
    mark_written(section, index, tiles, !math::is_float(bank.a.format));

    cpu.count_operations(mode.operation == Operation::kMatmul ? tiles * kMatmulOperations
                         : mode.reduction != 0 || mode.operation >= Operation::kAdd
                             ? math::kTileElements
                             : 0);
    const Cycles taken_at = cpu.now;
    cpu.take_step({Step::Kind::kWorkOn, kSourceStamps + engine.sources.front_index(), cycles},
                  {kWaitLabelled}, what);
    SUNFLECK_DEBUG_ASSERT(!engine.sources.empty());
    ++engine.sources.consumed;
    cpu.tensix.cpu(Role::kUnpack).wake(taken_at);
    cpu.spend(0);
}

void own_init(Mode mode, uint32_t flags) {
    Processor& cpu = Processor::enter_ahead();
    engine_of(cpu).math_unit.mode = mode;
    engine_of(cpu).math_unit.flags = flags;
    cpu.work(costs::kInit);
}

void transpose_dst(uint32_t index, bool faces) {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    const char* name = "transpose_dest";
    const math::DstTile tile = engine.dst_tile(cpu, name, held_section(cpu, name), index);
    engine.backlog.settle();
    if (math::TileSpace space; !tile.zero) {
        std::memcpy(tile.cells,
                    math::transpose({tile.cells, tile.wide()}, faces, true, space).cells,
                    tile.bytes());
    }
    cpu.work(costs::kReduceTranspose * (engine.config.dst_32bit ? 2 : 1));
}

void print_dst(uint32_t index) {
    Processor& cpu = Processor::enter();
    const char* name = "dprint_tensix_dest_reg";
    ComputeEngine& engine = engine_of(cpu);
    if (!engine.math_unit.holds_dst) {
        cpu.report("dst-order", {.fix = "Call it between tile_regs_acquire and tile_regs_commit."},
                   "{} prints nothing, because math does not hold Dst", name);
        return;
    }
    engine.backlog.settle();
    const DstSection& section = engine.dst.back();
    const math::DstTile tile = engine.dst_tile(cpu, name, section, index);
    cpu.print(fmt::format("Dst tile {}:\n", index));
    print_dst_tile(cpu, tile, (section.integers >> index & 1) != 0);
}

}  // namespace

DstSection& held_section(Processor& cpu, const char* name) {
    ComputeEngine& engine = engine_of(cpu);
    if (!engine.math_unit.holds_dst) [[unlikely]] {
        cpu.report("dst-order", {.fix = kOrder},
                   "{} comes without tile_regs_acquire: pack may still be reading that part of Dst",
                   name);
        take_section(cpu, engine);
    }
    return engine.dst.back();
}

void mark_written(DstSection& section, uint32_t first, uint32_t tiles, bool integers) {
    const uint32_t bits = ((1U << tiles) - 1) << first;
    section.written |= bits;
    section.integers = integers ? section.integers | bits : section.integers & ~bits;
}

device::MathCalls math_calls() {
    return {
        init,          acquire,   commit,   matrix,       vector_init, vector, set_vector_settings,
        vector_across, print_dst, own_init, transpose_dst};
}

}  // namespace sunfleck::blackhole::compute
