// The calls of pack's CPU: taking Dst from math, and writing its tiles to buffers.
#include <cmath>

#include "blackhole/compute/units.hpp"
#include "math/tiny_tiles.hpp"

namespace sunfleck::blackhole::compute {
namespace {

namespace costs = compute_costs;

constexpr const char* kReconfigureFirst = "Call pack_reconfig_data_format first.";

void start_up(uint32_t buffer) {
    Processor& cpu = Processor::enter_ahead();
    auto& packer = engine_of(cpu).packer;
    packer.format = cpu.tensix.buffer(cpu, buffer).format;
    packer.width = 1;
    packer.rows = 0;
    packer.options = {.precise = packer.options.precise};
    cpu.work(costs::kStartUp);
}

void reconfigure(uint32_t old, uint32_t buffer) {
    Processor& cpu = Processor::enter_ahead();
    auto& packer = engine_of(cpu).packer;
    const math::Format format = cpu.tensix.buffer(cpu, buffer).format;
    if (!packer.format) {
        fail_without_start_up(cpu, "pack_reconfig_data_format");
    }
    if (old == device::kNotGiven || cpu.tensix.buffer(cpu, old).format != format) {
        packer.format = format;
        cpu.work(costs::kReconfigure);
    }
}

void wait() {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    if (engine.packer.holds_dst) [[unlikely]] {
        cpu.report("dst-order", {.fix = "Call tile_regs_release after packing."},
                   "tile_regs_wait comes twice with no tile_regs_release between, so pack sees the "
                   "same tiles again");
    }
    const char* const what = "math to hand over Dst with tile_regs_commit";
    cpu.await({what}, [&] { return !engine.dst.empty(); });
    engine.packer.holds_dst = true;
    cpu.tell(&Observer::passed_dst, engine.dst.consumed);
    cpu.take_step({Step::Kind::kTake, kDstStamps + engine.dst.front_index()}, {kWaitLabelled},
                  what);
    cpu.spend(0);
}

void release() {
    Processor& cpu = Processor::enter_ahead();
    ComputeEngine& engine = engine_of(cpu);
    awaited_section(cpu, "tile_regs_release");
    const Cycles free_at =
        cpu.take_step({Step::Kind::kGive, kDstStamps + engine.dst.front_index(), 1});
    engine.packer.holds_dst = false;
    ++engine.dst.consumed;
    cpu.tensix.cpu(Role::kMath).wake(free_at);
}

/// The Dst tile to pack, once the packer's settings are known to suit it.
math::DstTile tile_to_pack(Processor& cpu, const char* name, uint32_t index) {
    ComputeEngine& engine = engine_of(cpu);
    const auto& packer = engine.packer;
    if (!packer.format) [[unlikely]] {
        fail_without_start_up(cpu, name);
    }
    const math::Format format = *packer.format;
    const DstSection& section = awaited_section(cpu, name);
    require_room_in_dst(cpu, name, format);
    if (packer.options.accumulate && (!math::is_float(format) || math::is_block_float(format))) {
        cpu.fail(
            "l1-accumulation",
            "{} adds to a {} buffer, but L1 accumulation is modelled for float32, bfloat16 and "
            "float16 only. Keep partial sums in one of those, or call pack_reconfig_l1_acc(0)",
            name, name_of(format));
    }
    if (packer.options.keep != math::Reduction::kNone && !section.holds_reduction &&
        packer.reduction_site != 0) [[unlikely]] {
        cpu.report("missing-uninit",
                   {.fix = "Call reduce_uninit once the reduction's results are packed.",
                    .earlier_cpu = &cpu,
                    .earlier_site = packer.reduction_site},
                   "{} writes zeros over most of its tile, because reduce_init is still in force",
                   name);
    }
    return engine.dst_tile(cpu, name, section, index);
}

std::byte* bytes_to_write(Processor& cpu, const PageAccess& access) {
    std::byte* bytes = granted_bytes(cpu, access);
    if (const math::Format format = *engine_of(cpu).packer.format; format != access.buffer.format)
        [[unlikely]] {
        report_stale_format(cpu, access, "the packer", format, kReconfigureFirst);
    }
    return bytes;
}

Cycles streaming_cycles(math::Format format, const math::PackOptions& options) {
    return math::tile_bytes(format) / costs::kPackBytesPerCycle *
           (options.accumulate ? costs::kAccumulateSlowdown : 1);
}

[[gnu::always_inline]] inline void pack_one(Processor& cpu, const char* name, uint32_t index,
                                            uint32_t id, uint32_t page, Cycles start) {
    const auto& packer = engine_of(cpu).packer;
    const math::DstTile dst = tile_to_pack(cpu, name, index);
    CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    const uint32_t bytes = buffer.tile_bytes;
    // A buffer of smaller pages takes whole tiles one after another.
    const uint64_t offset = page == device::kNotGiven
                                ? uint64_t{buffer.packed++} * std::max(buffer.page_bytes, bytes)
                                : uint64_t{page} * buffer.page_bytes;
    std::byte* target = bytes_to_write(cpu, {name, id, buffer, buffer.back, offset, bytes});
    Backlog& backlog = engine_of(cpu).backlog;
    if (!buffer.tile.is_whole() || !buffer.has_modelled_format) [[unlikely]] {
        require_modelled_format(cpu, name, id);
        backlog.settle();
        math::TileSpace whole;
        math::widen(*packer.format, buffer.tile, target, whole.bytes);
        math::pack(dst, *packer.format, packer.options, whole.bytes);
        math::narrow(*packer.format, buffer.tile, whole.bytes, target);
    } else if (packer.options.accumulate && !backlog.empty()) {
        backlog.add(OwedPack{dst, *packer.format, packer.options, target});
    } else {
        backlog.settle();
        math::pack(dst, *packer.format, packer.options, target);
    }
    cpu.work(streaming_cycles(*packer.format, packer.options) + start);
}

void tile(const char* name, uint32_t index, uint32_t id, uint32_t page) {
    Processor& cpu = Processor::enter_ahead(name);
    const auto& packer = engine_of(cpu).packer;
    if (packer.rows != 0) [[unlikely]] {
        cpu.report(
            "missing-uninit",
            {.fix = "Call pack_untilize_uninit once the rows are packed.",
             .earlier_cpu = &cpu,
             .earlier_site = packer.rows_site},
            "{} comes while the packer is set up for rows, so the card would scramble its tile",
            name);
    }
    for (uint32_t next = 0; next < packer.width; ++next) {
        pack_one(cpu, name, index + next, id, page == device::kNotGiven ? page : page + next,
                 next == 0 ? costs::kPackStart : 0);
    }
}

uint32_t columns_in(uint32_t width) { return width % (1U << device::kBlockColumnsShift); }
uint32_t block_columns_in(uint32_t width) { return width >> device::kBlockColumnsShift & 0xFF; }

[[gnu::cold]] void report_other_rows(Processor& cpu, const char* name, uint32_t width) {
    const auto& packer = engine_of(cpu).packer;
    if (packer.rows == 0) {
        cpu.report("missing-init",
                   {.fix = "Call pack_untilize_init or pack_untilize_dest_init before it."},
                   "{} comes while the packer is set up for tiles", name);
        return;
    }
    cpu.report(
        "init-mismatch",
        {.fix = "Give the init the same template arguments as the call.",
         .earlier_cpu = &cpu,
         .earlier_site = packer.rows_site},
        "{} writes blocks of {} tiles into rows of {}, but its init prepared {} and {}{}", name,
        block_columns_in(width), columns_in(width), block_columns_in(packer.rows),
        columns_in(packer.rows),
        (width ^ packer.rows) >> device::kNarrowRowShift != 0 ? ", with rows of other cells" : "");
}

void rows(const char* name, uint32_t index, uint32_t id, uint32_t band, uint32_t width,
          uint32_t column) {
    Processor& cpu = Processor::enter_ahead(name);
    const uint32_t narrow_cells = width >> device::kNarrowRowShift;
    const uint32_t columns = columns_in(width);
    const auto& packer = engine_of(cpu).packer;
    if (width != packer.rows && block_columns_in(width) != 0) [[unlikely]] {
        report_other_rows(cpu, name, width);
    }
    const math::DstTile dst = tile_to_pack(cpu, name, index);
    const math::Format format = *packer.format;
    if (column >= columns) {
        cpu.fail("untilize-column", "{} writes tile {} of rows that are only {} tiles wide", name,
                 column, columns);
    }
    const CircularBuffer& buffer = cpu.tensix.buffer(cpu, id);
    require_modelled_format(cpu, name, id);
    const uint64_t pitch = row_bytes(cpu, name, format, columns) / math::kTileSide *
                           (narrow_cells != 0 ? narrow_cells : buffer.tile.columns());
    const uint64_t bytes = pitch * buffer.tile.rows();
    std::byte* first = bytes_to_write(cpu, {name, id, buffer, buffer.back, band * bytes, bytes}) +
                       pitch / columns * column;
    engine_of(cpu).backlog.settle();
    math::TileShape shape = buffer.tile;
    shape.faces_across = narrow_cells != 0 ? 1 : shape.faces_across;
    math::TileSpace page;
    if (packer.options.accumulate) {
        math::widen_rows(format, shape, first, pitch, page.bytes, pitch / columns);
    }
    math::pack(dst, format, packer.options, page.bytes);
    if (shape.is_whole()) {
        math::untilize(format, page.bytes, first, pitch);
    } else {
        math::narrow_rows(format, shape, page.bytes, first, pitch, pitch / columns);
    }
    const Cycles start = index == 0 ? costs::kUntilizeStart : 0;
    cpu.work(streaming_cycles(format, packer.options) * costs::kUntilizeSlowdown + start);
}

/// The packer's options, for a call that changes one.
math::PackOptions& options_to_change(Processor& cpu) {
    cpu.take_step({.kind = Step::Kind::kBook, .amount = costs::kInit});
    return engine_of(cpu).packer.options;
}

void set_accumulating(bool on) {
    Processor& cpu = Processor::enter_ahead();
    options_to_change(cpu).accumulate = on;
    if (!on) {
        engine_of(cpu).backlog.settle();
    }
}

void set_relu(uint32_t word) {
    Processor& cpu = Processor::enter_ahead();
    math::PackOptions& options = options_to_change(cpu);
    const bool half = engine_of(cpu).dst_kind == math::DstKind::kFloat16;
    options.relu = static_cast<math::Relu>(word % 4);
    options.relu_threshold = (half ? math::half_value : math::bf16_value)(word >> 16);
    if (options.relu != math::Relu::kNone && std::signbit(options.relu_threshold)) {
        cpu.report(
            "relu-threshold", {},
            "the packer's ReLU gets the negative threshold {}, for which the card defines nothing",
            options.relu_threshold);
    }
}

void set_reduction(uint8_t reduction) {
    Processor& cpu = Processor::enter_ahead();
    options_to_change(cpu).keep = static_cast<math::Reduction>(reduction & ~device::kMaskOfAnyTile);
    engine_of(cpu).packer.reduction_site =
        (reduction & device::kMaskOfAnyTile) != 0 ? 0 : cpu.site();
}

void set_width(uint32_t tiles) {
    Processor& cpu = Processor::enter_ahead();
    engine_of(cpu).packer.width = tiles;
    engine_of(cpu).packer.rows = 0;
    cpu.work(costs::kInit);
}

void set_rows(uint32_t columns) {
    Processor& cpu = Processor::enter_ahead();
    engine_of(cpu).packer.rows = columns;
    engine_of(cpu).packer.rows_site = cpu.site();
}

}  // namespace

DstSection& awaited_section(Processor& cpu, const char* name) {
    ComputeEngine& engine = engine_of(cpu);
    if (!engine.packer.holds_dst) [[unlikely]] {
        cpu.fail(
            "dst-order",
            "{} comes without tile_regs_wait, so math has not finished with Dst. The order is "
            "tile_regs_acquire, math, tile_regs_commit, tile_regs_wait, pack, tile_regs_release",
            name);
    }
    return engine.dst.front();
}

device::PackCalls pack_calls() {
    return {start_up,         reconfigure, wait,          release,   tile,    rows,
            set_accumulating, set_relu,    set_reduction, set_width, set_rows};
}

}  // namespace sunfleck::blackhole::compute
