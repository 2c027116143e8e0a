// The calls of math's CPU: taking Dst, and running the matrix and vector units on it.
#include <unordered_map>

#include "blackhole/compute/operations.hpp"
#include "blackhole/compute/units.hpp"
#include "blackhole/observe/checker.hpp"
#include "math/vector_unit.hpp"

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
    DstSection& section = engine.dst.back();
    const Cycles free_at = std::exchange(section, {.storage = storage}).ready_at;
    engine.math_unit.holds_dst = true;
    cpu.note_wait(free_at, what);
    cpu.advance_to(free_at);
}

/// The section that math works on.
DstSection& held_section(Processor& cpu, const char* name) {
    ComputeEngine& engine = *cpu.tensix.compute;
    if (!engine.math_unit.holds_dst) [[unlikely]] {
        cpu.warn("dst-order", {}, kOrder,
                 "%s comes without tile_regs_acquire: pack may still be reading that part of Dst",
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

void init() {
    Processor& cpu = Processor::enter();
    cpu.advance_to(book_unit(cpu, costs::kInit));
}

void acquire() {
    Processor& cpu = Processor::enter();
    ComputeEngine& engine = *cpu.tensix.compute;
    if (engine.math_unit.holds_dst) [[unlikely]] {
        cpu.warn("dst-order", {}, kOrder,
                 "tile_regs_acquire comes twice with no tile_regs_commit between");
        return;
    }
    take_section(cpu, engine);
}

void commit() {
    Processor& cpu = Processor::enter();
    ComputeEngine& engine = *cpu.tensix.compute;
    DstSection& section = held_section(cpu, "tile_regs_commit");
    section.ready_at = cpu.effect_time() + costs::kMathLatency;
    engine.math_unit.holds_dst = false;
    if (cpu.tensix.checker != nullptr) [[unlikely]] {
        cpu.tensix.checker->passed_dst(cpu, engine.dst.produced);
    }
    ++engine.dst.produced;
    cpu.tensix.cpu(Role::kPack).wake(section.ready_at);
}

/// Notes a matmul for later, and returns how long the card takes over it.
Cycles owe_product(ComputeEngine& engine, const SourceBank& bank, math::DstTile dst,
                   uint16_t written) {
    engine.backlog.add(OwedProduct{bank.a, bank.b, dst, written, bank.flags});
    if (!bank.in_l1) {
        engine.backlog.settle();  // The copy of its operands is about to be reused.
    }
    const Cycles each = engine.config.fidelity_phases * costs::kMatmulPhase + costs::kMatmulStart;
    return each * bank.a.tiles * bank.b.tiles;
}

void matrix(const char* name, Mode mode, uint32_t index) {
    Processor& cpu = Processor::enter();
    ComputeEngine& engine = *cpu.tensix.compute;
    DstSection& section = held_section(cpu, name);
    const math::DstTile dst = engine.dst_tile(cpu, name, section, index);
    const char* const what = "unpack to deliver the operands of this call";
    cpu.await({what}, [&] { return !engine.sources.empty(); });
    SourceBank& bank = engine.sources.front();
    if (bank.mode != mode) [[unlikely]] {
        cpu.fail("compute-paths",
                 "math runs %s, but unpack has delivered the operands of another kind of call. "
                 "Unpack, math and pack must all take the same branches",
                 name);
    }
    uint32_t tiles = 1;
    Cycles cycles = 0;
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

    cpu.operations += mode.operation == Operation::kMatmul ? tiles * kMatmulOperations
                      : mode.reduction != 0 || mode.operation >= Operation::kAdd
                          ? math::kTileElements
                          : 0;
    cpu.note_wait(bank.ready_at, what);
    const Cycles start = book_unit(cpu, cycles, bank.ready_at);
    bank.ready_at = cpu.unit_done;
    ++engine.sources.consumed;
    cpu.tensix.cpu(Role::kUnpack).wake(cpu.now);
    cpu.advance_to(start);
}

void vector_init(const char* name) {
    Processor& cpu = Processor::enter();
    auto& unit = cpu.tensix.compute->math_unit;
    unit.vector_init = name;
    unit.vector_init_site = cpu.site;
    cpu.advance_to(book_unit(cpu, costs::kInit));
}

struct KnownFunction {
    math::VectorFunction function;
    costs::VectorCost cost;
};

const KnownFunction& function_named(std::string_view name) {
    static const auto known = [] {
        std::unordered_map<std::string_view, KnownFunction> table;
        for (const costs::VectorCost& cost : costs::kVectorCosts) {
            table[cost.function] = {math::vector_function(cost.function).value(), cost};
        }
        return table;
    }();
    return known.at(name);
}

void vector(const device::VectorRequest& request) {
    Processor& cpu = Processor::enter();
    ComputeEngine& engine = *cpu.tensix.compute;
    const char* init = engine.math_unit.vector_init;
    if (init == nullptr || std::strcmp(init, request.init) != 0) [[unlikely]] {
        cpu.warn("missing-init", {engine.math_unit.vector_init_site, Role::kMath},
                 "Call its init before it, and again after any other init of the vector unit.",
                 "%s needs %s, but %s is in force", request.name, request.init,
                 init != nullptr ? init : "no init of the vector unit");
    }
    require_room_in_dst(cpu, request.name, static_cast<math::Format>(request.integers_in));
    require_room_in_dst(cpu, request.name, static_cast<math::Format>(request.integers_out));
    DstSection& section = held_section(cpu, request.name);
    math::VectorCall call{{},
                          engine.dst_tile(cpu, request.name, section, request.out),
                          request.parameter,
                          request.faces,
                          request.integers_in != 0,
                          request.integers_out != 0};
    for (size_t input = 0; input < call.in.size(); ++input) {
        if (request.in[input] != device::kNotGiven) {
            call.in[input] = engine.dst_tile(cpu, request.name, section, request.in[input]);
        }
    }
    const auto& [function, cost] = function_named(request.function);
    engine.backlog.settle();
    math::apply(function, call);
    mark_written(section, request.out, 1, call.integers_out);
    const Cycles whole_tile = request.approximate ? cost.approximate_cycles : cost.cycles;
    cpu.operations += math::kTileElements * std::popcount(request.faces) / 4;
    cpu.advance_to(book_unit(cpu, whole_tile * std::popcount(request.faces) / 4));
}

void print_dst(uint32_t index) {
    Processor& cpu = Processor::enter();
    const char* name = "dprint_tensix_dest_reg";
    ComputeEngine& engine = *cpu.tensix.compute;
    if (!engine.math_unit.holds_dst) {
        cpu.warn("dst-order", {}, "Call it between tile_regs_acquire and tile_regs_commit.",
                 "%s prints nothing, because math does not hold Dst", name);
        return;
    }
    engine.backlog.settle();
    const DstSection& section = engine.dst.back();
    const math::DstTile tile = engine.dst_tile(cpu, name, section, index);
    cpu.print("Dst tile ");
    cpu.print(std::to_string(index));
    cpu.print(":\n");
    print_dst_tile(cpu, tile, (section.integers >> index & 1) != 0);
}

}  // namespace

device::MathCalls math_calls() {
    return {init, acquire, commit, matrix, vector_init, vector, print_dst};
}

}  // namespace sunfleck::blackhole::compute
