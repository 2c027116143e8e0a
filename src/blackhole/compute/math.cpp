// The calls of math's CPU: taking Dst, and running the matrix and vector units on it.
#include <unordered_map>

#include "blackhole/compute/units.hpp"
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
    cpu.await({"pack to free Dst with tile_regs_release"}, [&] { return !engine.dst.full(); });
    engine.allocate_dst();
    // With nothing left to pack, the host can use the same storage again and find it in its cache.
    const uint8_t storage = engine.dst.empty() ? 0 : 1 - engine.dst.front().storage;
    DstSection& section = engine.dst.back();
    const Cycles free_at = std::exchange(section, {.storage = storage}).ready_at;
    engine.math_unit.holds_dst = true;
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
    ++engine.dst.produced;
    cpu.tensix.cpu(Role::kPack).wake(section.ready_at);
}

/// The operands of one call, decoded. A call never yields while it uses these, so a worker's cores
/// share one set, which stays in the host's cache.
class Decoder {
public:
    Decoder(const SourceBank& bank, math::DstKind kind) : bank_(bank), kind_(kind) {}

    math::TileSpace& space() { return spaces()[used_++]; }

    math::Source plain(const Operand& operand, uint32_t tile = 0) {
        const std::byte* page = operand.first + size_t{tile} * operand.step;
        if (operand.format == math::Format::kBfloat16 || bank_.bypasses_sources) {
            return {page, bank_.bypasses_sources};
        }
        return math::unpack(operand.format, page, kind_, space());
    }

    math::Source transposed(const Operand& operand, uint32_t tile = 0) {
        const bool faces = (bank_.flags & device::kTransposeFaces) != 0;
        const bool within_faces = (bank_.flags & device::kTransposeWithinFaces) != 0;
        const math::Source source = plain(operand, tile);
        return faces || within_faces ? math::transpose(source, faces, within_faces, space())
                                     : source;
    }

    math::Source repeated(math::Source source) {
        const auto what = static_cast<math::Broadcast>(bank_.mode.broadcast);
        return what == math::Broadcast::kNone
                   ? source
                   : math::broadcast(source, what, bank_.broadcast_row, space());
    }

private:
    /// Enough for the widest block, with each of its columns decoded and then transposed.
    [[gnu::noinline]] static math::TileSpace* spaces() {
        thread_local const std::unique_ptr<math::TileSpace[]> all(
            new math::TileSpace[2 * ComputeEngine::kMostDstTiles + 1]);
        return all.get();
    }

    const SourceBank& bank_;
    math::DstKind kind_;
    uint32_t used_ = 0;
};

// Each of these does its operation and returns how long the card takes over it.

Cycles run_matmul(const SourceBank& bank, const math::DstTile* dst, math::Precision precision) {
    Decoder decoder(bank, dst->kind);
    math::Source sources[ComputeEngine::kMostDstTiles + 1];
    const std::span rows(sources, bank.b.tiles);
    const std::span columns(sources + rows.size(), bank.a.tiles);
    for (uint32_t row = 0; row < rows.size(); ++row) {
        rows[row] = decoder.plain(bank.b, row);
    }
    for (uint32_t column = 0; column < columns.size(); ++column) {
        columns[column] = decoder.transposed(bank.a, column);
    }
    math::matmul(rows, columns, dst, precision);
    return rows.size() * columns.size() *
           (precision.phases * costs::kMatmulPhase + costs::kMatmulStart);
}

Cycles run_elementwise(const SourceBank& bank, math::DstTile dst, math::Precision precision) {
    Decoder decoder(bank, dst.kind);
    const Mode mode = bank.mode;
    math::Source a;
    math::Source b;
    if (mode.reuse == 0) {
        a = decoder.plain(bank.a);
        b = decoder.repeated(decoder.plain(bank.b));
    } else {
        a = math::to_source(dst, decoder.space());
        b = decoder.plain(mode.reuse == 1 ? bank.b : bank.a);
        if (mode.reuse == 2) {
            std::swap(a, b);
        }
        dst.zero = true;
    }
    const Cycles move = mode.reuse != 0 ? costs::kMoveFromDst : 0;
    if (mode.operation == Operation::kMultiply) {
        math::multiply(a, b, dst, precision);
        return move + precision.phases * costs::kElementwise;
    }
    dst.zero = dst.zero || (bank.flags & device::kAddToDst) == 0;
    math::add(a, b, mode.operation == Operation::kSubtract, dst, precision);
    return move + costs::kElementwise;
}

Cycles run_reduction(const SourceBank& bank, math::DstTile dst, math::Precision precision) {
    Decoder decoder(bank, dst.kind);
    const auto over = static_cast<math::Reduction>(bank.mode.reduction);
    const Cycles transpose = over == math::Reduction::kEachColumn ? 0 : costs::kReduceTranspose;
    const math::Source data = decoder.plain(bank.a);
    if (bank.mode.operation == Operation::kReduceMax) {
        math::reduce_max(data, over, dst);
        return transpose + costs::kReducePhase;
    }
    math::reduce_sum(data, decoder.plain(bank.b), over, dst, precision);
    return transpose + precision.phases * costs::kReducePhase;
}

Cycles run_copy(const SourceBank& bank, math::DstTile dst) {
    Decoder decoder(bank, dst.kind);
    math::copy(decoder.repeated(decoder.transposed(bank.a)), dst);
    return costs::kElementwise;
}

void matrix(const char* name, Mode mode, uint32_t index) {
    Processor& cpu = Processor::enter();
    ComputeEngine& engine = *cpu.tensix.compute;
    DstSection& section = held_section(cpu, name);
    const math::DstTile dst = engine.dst_tile(cpu, name, section, index);
    cpu.await({"unpack to deliver the operands of this call"},
              [&] { return !engine.sources.empty(); });
    SourceBank& bank = engine.sources.front();
    if (bank.mode != mode) [[unlikely]] {
        cpu.fail("compute-paths",
                 "math runs %s, but unpack has delivered the operands of another kind of call. "
                 "Unpack, math and pack must all take the same branches",
                 name);
    }
    const math::Precision precision{static_cast<uint8_t>(engine.config.fidelity_phases),
                                    engine.config.fast_numerics};
    uint32_t tiles = 1;
    Cycles cycles = 0;
    if (mode.operation == Operation::kMatmul) {
        tiles = bank.a.tiles * bank.b.tiles;
        math::DstTile block[ComputeEngine::kMostDstTiles];
        for (uint32_t tile = 0; tile < tiles; ++tile) {
            block[tile] = engine.dst_tile(cpu, name, section, index + tile);
        }
        cycles = run_matmul(bank, block, precision);
    } else if (mode.reduction != 0) {
        section.holds_reduction = true;
        cycles = run_reduction(bank, dst, precision);
    } else if (mode.operation >= Operation::kAdd) {
        cycles = run_elementwise(bank, dst, precision);
    } else {
        cycles = run_copy(bank, dst);
    }
    mark_written(section, index, tiles, !math::is_float(bank.a.format));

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
    math::apply(function, call);
    mark_written(section, request.out, 1, call.integers_out);
    const Cycles whole_tile = request.approximate ? cost.approximate_cycles : cost.cycles;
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
