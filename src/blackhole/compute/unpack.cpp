// The calls of unpack's CPU: choosing formats and an operation, and delivering operands to math.
#include <cstring>

#include "blackhole/compute/units.hpp"
#include "math/tiny_tiles.hpp"

namespace sunfleck::blackhole::compute {
namespace {

using device::BlockShape;
using device::Mode;
using device::Operation;
namespace costs = compute_costs;

enum Register : uint32_t { kSrcA, kSrcB };

constexpr bool only_moves(Operation operation) { return operation <= Operation::kUntilize; }

void start_up(uint32_t src_a, uint32_t src_b, bool only_once) {
    Processor& cpu = Processor::enter_ahead();
    auto& unpacker = engine_of(cpu).unpacker;
    if (only_once && (unpacker.started || unpacker.init != nullptr)) {
        cpu.report("late-start-up", {},
                   "compute_kernel_hw_startup follows {}, and may change settings that are in use",
                   unpacker.started ? "another start-up" : unpacker.init);
    }
    unpacker.started = true;
    unpacker.formats = {cpu.tensix.buffer(cpu, src_a).format, cpu.tensix.buffer(cpu, src_b).format};
    cpu.work(costs::kStartUp);
}

void reconfigure(uint32_t source, uint32_t old, uint32_t buffer) {
    Processor& cpu = Processor::enter_ahead();
    const math::Format format = cpu.tensix.buffer(cpu, buffer).format;
    if (old == device::kNotGiven || cpu.tensix.buffer(cpu, old).format != format) {
        engine_of(cpu).unpacker.formats[source] = format;
        cpu.work(costs::kReconfigure);
    }
}

void init(const char* name, Mode mode, uint32_t flags, BlockShape shape) {
    Processor& cpu = Processor::enter_ahead(name);
    auto& unpacker = engine_of(cpu).unpacker;
    const Operation before = unpacker.mode.operation;
    if ((before == Operation::kTilize || before == Operation::kUntilize) &&
        mode.operation != before) {
        cpu.report(
            "missing-uninit",
            {.fix = "End a tilize or an untilize with its own _uninit call.",
             .earlier_cpu = &cpu,
             .earlier_site = unpacker.init_site},
            "{} follows {} with no uninit between them: the card would scramble the next tiles",
            name, unpacker.init);
    }
    unpacker.mode = mode;
    unpacker.flags = flags % device::kTilesInARow;
    unpacker.tiles_in_a_row = flags / device::kTilesInARow;
    unpacker.shape = shape;
    unpacker.in1_step = 1;
    unpacker.init = name;
    unpacker.init_site = cpu.site();
    cpu.work(costs::kInit);
}

void uninit() {
    Processor& cpu = Processor::enter_ahead();
    auto& unpacker = engine_of(cpu).unpacker;
    if (unpacker.mode.operation == Operation::kTilize ||
        unpacker.mode.operation == Operation::kUntilize) {
        unpacker.mode = {};
    }
    cpu.work(costs::kInit);
}

/// The init that selects `mode`, in pieces.
std::array<const char*, 2> init_for(Mode mode) {
    constexpr const char* kOperations[] = {"",    "copy", "transpose", "tilize", "untilize", "add",
                                           "sub", "mul",  "matmul",    "reduce", "reduce"};
    constexpr const char* kBroadcasts[] = {"", "_bcast_cols", "_bcast_rows", "_bcast_scalar"};
    if (mode.operation == Operation::kCopy && mode.broadcast != 0) {
        return {"unary_bcast", ""};
    }
    return {kOperations[static_cast<int>(mode.operation)],
            mode.reuse != 0 ? "_reuse_dest" : kBroadcasts[mode.broadcast % 4]};
}

[[noreturn, gnu::cold]] void fail_without_init(Processor& cpu, const char* name, Mode mode) {
    const auto& unpacker = engine_of(cpu).unpacker;
    if (!unpacker.started) {
        fail_without_start_up(cpu, name);
    }
    const auto [operation, variant] = init_for(mode);
    const bool none = unpacker.mode.operation == Operation::kNone;
    const bool templated = mode.reduction != 0 || mode.reuse != 0 ||
                           (mode.operation == Operation::kCopy && mode.broadcast != 0);
    cpu.fail("missing-init",
             "{} runs while {}{} is in force, so the card would compute garbage or hang. Call "
             "{}{}_init{} before it, and again after any other kind of operation",
             name, none ? "no init" : "an earlier ", none ? "" : unpacker.init, operation, variant,
             templated ? ", with the same template arguments," : "");
}

[[gnu::always_inline]] inline void require_init(Processor& cpu, const char* name, Mode mode) {
    const auto& unpacker = engine_of(cpu).unpacker;
    if (unpacker.mode != mode || !unpacker.started) [[unlikely]] {
        Mode unnamed = mode;
        unnamed.operation = Operation::kAnyOfTwo;
        if (unpacker.mode != unnamed || !unpacker.started || mode.operation < Operation::kAdd ||
            mode.operation > Operation::kMultiply) {
            fail_without_init(cpu, name, mode);
        }
    }
}

bool unpacks_to_dst(const ComputeEngine& engine, uint32_t buffer, math::Format format) {
    return format == math::Format::kFloat32 && engine.config.dst_32bit &&
           (engine.config.unpack_to_dst_buffers >> buffer & 1) != 0;
}

/// The unpacker steps from row to row by what its init was told, whatever the call says.
void require_width(Processor& cpu, const char* name, uint32_t tiles) {
    if (const auto& unpacker = engine_of(cpu).unpacker; tiles != unpacker.tiles_in_a_row)
        [[unlikely]] {
        cpu.report(
            "init-mismatch",
            {.fix = "Give the init the same width, or kt, as the call.",
             .earlier_cpu = &cpu,
             .earlier_site = unpacker.init_site},
            "{} takes rows that are {} tiles wide, but the card steps by the {} that {} was given",
            name, tiles, unpacker.tiles_in_a_row, unpacker.init);
    }
}

/// Checks what the unpacker reads, and returns where it is and in which format it is taken to be.
[[gnu::always_inline]] inline Operand operand_at(Processor& cpu, Register source,
                                                 const PageAccess& access) {
    const auto& unpacker = engine_of(cpu).unpacker;
    const math::Format format = unpacker.formats[source];
    const std::byte* bytes = granted_bytes(cpu, access);
    if (format != access.buffer.format) [[unlikely]] {
        report_stale_format(cpu, access, source == kSrcA ? "SrcA" : "SrcB", format,
                            "Inits do not change formats: call reconfig_data_format first. In a "
                            "matmul, in1 is SrcA and in0 is SrcB.");
    }
    if (!math::is_float(format)) [[unlikely]] {
        require_room_in_dst(cpu, access.name, format);
        if (!only_moves(unpacker.mode.operation)) {
            cpu.fail("integer-operand",
                     "{}: buffer {} is {}, but the matrix unit is modelled for floats only. Copy "
                     "the tiles to Dst, and use add_int_tile, mul_int_tile or typecast_tile",
                     access.name, access.id, name_of(format));
        }
    } else if (unpacks_to_dst(engine_of(cpu), access.id, format) &&
               !only_moves(unpacker.mode.operation)) [[unlikely]] {
        cpu.report("unpack-to-dest", {},
                   "{} takes an operand from buffer {}, which is in UnpackToDestFp32 mode, so the "
                   "card's matrix unit cannot read it",
                   access.name, access.id);
    }
    return {bytes, 0, 1, format};
}

/// `tiles` tiles of a buffer, `step` apart, from tile `first` on.
[[gnu::always_inline]] inline Operand tiles_of(Processor& cpu, const char* name, Register source,
                                               uint32_t id, uint32_t first, uint32_t tiles = 1,
                                               uint32_t step = 0) {
    const CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    const uint64_t page = buffer.page_bytes;
    const uint64_t bytes = (tiles - 1) * page * step + buffer.tile_bytes;
    Operand operand =
        operand_at(cpu, source, {name, id, buffer, buffer.front, first * page, bytes});
    operand.tiles = tiles;
    operand.step = step * page;
    return operand;
}

constexpr const char* kWaitForBank = "math to take the tiles that it has unpacked";

/// The bank that unpack fills next, once math has emptied it.
[[gnu::always_inline]] inline SourceBank& free_bank(Processor& cpu) {
    ComputeEngine& engine = engine_of(cpu);
    cpu.await({kWaitForBank}, [&] { return !engine.sources.full(); });
    SourceBank& bank = engine.sources.back();
    bank = {.mode = engine.unpacker.mode, .flags = engine.unpacker.flags, .in_l1 = true};
    return bank;
}

/// The time to fetch an operand's tiles once.
[[gnu::always_inline]] inline uint32_t fetch_cycles(const Operand& operand) {
    return operand.tiles *
           std::max<uint32_t>(math::tile_bytes(operand.format) / costs::kUnpackBytesPerCycle,
                              math::kTileElements / costs::kUnpackCellsPerCycle);
}

/// SrcA and SrcB hold one tile each. So a block's product keeps each tile of its shorter side in
/// turn, and for each of them fetches the longer side again. The two unpackers work at once.
uint32_t product_cycles(const SourceBank& bank) {
    const bool keeps_in0 = bank.a.tiles >= bank.b.tiles;
    const Operand& kept = keeps_in0 ? bank.b : bank.a;
    const Operand& streamed = keeps_in0 ? bank.a : bank.b;
    const uint32_t longer = kept.tiles * fetch_cycles(streamed);
    const uint32_t first = fetch_cycles(kept);
    const auto both = static_cast<uint32_t>((longer + first) / costs::kTwoUnpackersRate);
    return std::max({longer, first, both}) + kept.tiles * costs::kUnpackStart;
}

[[gnu::always_inline]] inline void deliver(Processor& cpu, SourceBank& bank) {
    const uint32_t cycles = bank.mode.operation == Operation::kMatmul
                                ? product_cycles(bank)
                                : fetch_cycles(bank.a) + fetch_cycles(bank.b) +
                                      (bank.a.tiles + bank.b.tiles) * costs::kUnpackStart;
    Ring<SourceBank>& sources = engine_of(cpu).sources;
    cpu.take_step({Step::Kind::kWorkOn, kSourceStamps + sources.back_index(), cycles},
                  {kWaitLabelled}, kWaitForBank);
    ++sources.produced;
    cpu.tensix.cpu(Role::kMath).wake(cpu.now);
    cpu.spend(0);
}

/// Puts copies as whole tiles in the place of a bank's operands, which are of these buffers.
[[gnu::cold]] void widen_operands(Processor& cpu, const char* name, SourceBank& bank, uint32_t a,
                                  uint32_t b) {
    std::byte* room =
        engine_of(cpu).spare_room(bank, (bank.a.tiles + bank.b.tiles) * sizeof(math::TileSpace));
    for (const auto& [operand, id] : {std::pair(&bank.a, a), std::pair(&bank.b, b)}) {
        require_modelled_format(cpu, name, id);
        const std::byte* first = std::exchange(operand->first, room);
        const uint32_t step = std::exchange(operand->step, sizeof(math::TileSpace));
        for (size_t tile = 0; tile < operand->tiles; ++tile, room += sizeof(math::TileSpace)) {
            math::widen(operand->format, cpu.tensix.buffer(cpu, id).tile, first + tile * step,
                        room);
        }
    }
    bank.in_l1 = false;
}

[[gnu::always_inline]] inline void deliver(Processor& cpu, const char* name, SourceBank& bank,
                                           uint32_t a, uint32_t b) {
    if (engine_of(cpu).has_odd_buffers) [[unlikely]] {
        widen_operands(cpu, name, bank, a, b);
    }
    deliver(cpu, bank);
}

/// The card sums rows with the scaler in SrcA and the data in SrcB. Older releases of tt-metal had
/// them the other way round, and their kernels set the formats to suit.
Register register_of_data(Processor& cpu, const char* name, Mode mode, uint32_t data,
                          uint32_t scaler) {
    if (mode.operation != Operation::kReduceSum || mode.reduction != 1) {
        return kSrcA;
    }
    const std::array older{cpu.tensix.buffer(cpu, data).format,
                           cpu.tensix.buffer(cpu, scaler).format};
    if (older[0] == older[1] || engine_of(cpu).unpacker.formats != older) {
        return kSrcB;
    }
    cpu.report("row-sum-order", {},
               "{} has the format of its data in SrcA and that of its scaler in SrcB. That suits "
               "older releases of tt-metal, and the one of ttnn 0.81 swaps the two",
               name);
    return kSrcA;
}

bool bypasses_sources(const ComputeEngine& engine, uint32_t buffer, const SourceBank& bank) {
    return unpacks_to_dst(engine, buffer, bank.a.format) && only_moves(bank.mode.operation);
}

void one_tile(const char* name, Mode mode, uint32_t buffer, uint32_t tile) {
    Processor& cpu = Processor::enter_ahead(name);
    require_init(cpu, name, mode);
    SourceBank& bank = free_bank(cpu);
    if (mode.reuse == 1) {
        bank.b = tiles_of(cpu, name, kSrcB, buffer, tile);
    } else {
        bank.a = tiles_of(cpu, name, kSrcA, buffer, tile);
    }
    bank.bypasses_sources = bypasses_sources(engine_of(cpu), buffer, bank);
    deliver(cpu, name, bank, buffer, buffer);
}

void two_tiles(const char* name, Mode mode, uint32_t a, uint32_t a_tile, uint32_t b,
               uint32_t b_tile, uint32_t row) {
    Processor& cpu = Processor::enter_ahead(name);
    require_init(cpu, name, mode);
    if (row >= math::kTileSide) {
        cpu.fail("broadcast-row", "{} repeats row {}, but a tile has rows 0 to 31", name, row);
    }
    const Register first = register_of_data(cpu, name, mode, a, b);
    SourceBank& bank = free_bank(cpu);
    bank.mode = mode;
    bank.a = tiles_of(cpu, name, first, a, a_tile);
    bank.b = tiles_of(cpu, name, first == kSrcA ? kSrcB : kSrcA, b, b_tile);
    bank.broadcast_row = row;
    deliver(cpu, name, bank, a, b);
}

void matmul(const char* name, uint32_t in0, uint32_t in0_tile, uint32_t in1, uint32_t in1_tile,
            BlockShape shape, uint32_t in0_step, bool transposed) {
    Processor& cpu = Processor::enter_ahead(name);
    const ComputeEngine& engine = engine_of(cpu);
    const auto& unpacker = engine.unpacker;
    require_init(cpu, name, {Operation::kMatmul});
    const uint64_t tiles = uint64_t{shape.rows} * shape.columns;
    if (tiles == 0 || tiles > engine.dst_capacity) {
        cpu.fail("dst-index",
                 "{} makes a block of {} x {} tiles, but a block has from 1 to {}, as many as one "
                 "acquire of Dst gives",
                 name, shape.rows, shape.columns, engine.dst_capacity);
    }
    if (shape != unpacker.shape || (transposed && unpacker.flags == 0)) [[unlikely]] {
        cpu.report("init-mismatch", {.earlier_cpu = &cpu, .earlier_site = unpacker.init_site},
                   "{} makes {} x {} tiles{}, but {} prepared {} x {}{}", name, shape.rows,
                   shape.columns, transposed ? " with in1 transposed" : "", unpacker.init,
                   unpacker.shape.rows, unpacker.shape.columns,
                   unpacker.flags != 0 ? " with in1 transposed" : "");
    } else if (shape.rows > shape.columns) {
        require_width(cpu, name, in0_step);
    }
    SourceBank& bank = free_bank(cpu);
    bank.a = tiles_of(cpu, name, kSrcA, in1, in1_tile, shape.columns, unpacker.in1_step);
    bank.b = tiles_of(cpu, name, kSrcB, in0, in0_tile, shape.rows, in0_step);
    deliver(cpu, name, bank, in1, in0);
}

/// Gives the bank's first operand a tile of rows. It lies in `tile`, and has zeros where a tiny
/// tile has no cells.
void take_rows(Processor& cpu, const char* name, SourceBank& bank, uint32_t id, uint32_t first,
               uint32_t columns, uint32_t column, std::byte* tile) {
    const CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    require_modelled_format(cpu, name, id);
    require_width(cpu, name, columns);
    const uint64_t pitch = row_bytes(cpu, name, engine_of(cpu).unpacker.formats[kSrcA], columns) /
                           2 * buffer.tile.faces_across;
    bank.a = operand_at(cpu, kSrcA,
                        {name, id, buffer, buffer.front, uint64_t{first} * buffer.page_bytes,
                         pitch * buffer.tile.rows()});
    if (const std::byte* corner = bank.a.first + pitch / columns * column; buffer.tile.is_whole()) {
        math::tilize(bank.a.format, corner, pitch, tile);
    } else {
        math::widen_rows(bank.a.format, buffer.tile, corner, pitch, tile);
    }
    bank.a.first = tile;
    bank.in_l1 = false;
}

void rows(const char* name, uint32_t id, uint32_t first, uint32_t columns, uint32_t column) {
    Processor& cpu = Processor::enter_ahead(name);
    ComputeEngine& engine = engine_of(cpu);
    require_init(cpu, name, {Operation::kTilize});
    SourceBank& bank = free_bank(cpu);
    take_rows(cpu, name, bank, id, first, columns, column,
              engine.spare_room(bank, sizeof(math::TileSpace)));
    bank.bypasses_sources = bypasses_sources(engine, id, bank);
    deliver(cpu, bank);
}

void rows_to_reduce(uint32_t id, uint32_t columns, uint32_t column, uint32_t padding,
                    uint32_t scaler, uint32_t scaler_tile) {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    const char* name = "unpack_tilizeA_B_block";
    const bool sums = engine.unpacker.mode.operation == Operation::kReduceSum;
    require_init(cpu, name, {sums ? Operation::kReduceSum : Operation::kReduceMax, 0, 0, 2});
    SourceBank& bank = free_bank(cpu);
    std::byte* data = engine.spare_room(bank, 2 * sizeof(math::TileSpace));
    take_rows(cpu, name, bank, id, 0, columns, column, data);
    bank.b = tiles_of(cpu, name, kSrcB, scaler, scaler_tile);
    if (bank.a.format != math::Format::kBfloat16 || bank.b.format != math::Format::kBfloat16) {
        cpu.fail("not-modelled", "Sunfleck models {} for bfloat16 only", name);
    }
    auto* cells = reinterpret_cast<uint16_t*>(data);
    auto* scalers = cells + sizeof(math::TileSpace) / sizeof(uint16_t);
    const math::TileShape shape = cpu.tensix.buffer(cpu, id).tile;
    for (uint32_t row = 0; row < math::kFaceRows; ++row) {
        std::memcpy(scalers + row * math::kFaceSide, bank.b.first,
                    math::kFaceSide * sizeof(uint16_t));
        if (row % math::kFaceSide >= shape.face_rows || row / math::kTileSide >= shape.faces_down) {
            std::fill_n(cells + row * math::kFaceSide, math::kFaceSide, padding >> 16);
        }
    }
    bank.b.first = data + sizeof(math::TileSpace);
    deliver(cpu, bank);
}

void set_in1_step(uint32_t tiles) {
    Processor& cpu = Processor::enter_ahead();
    engine_of(cpu).unpacker.in1_step = tiles;
    cpu.work(costs::kInit);
}

}  // namespace

device::UnpackCalls unpack_calls() {
    return {start_up,  reconfigure, init, uninit,         one_tile,
            two_tiles, matmul,      rows, rows_to_reduce, set_in1_step};
}

}  // namespace sunfleck::blackhole::compute
