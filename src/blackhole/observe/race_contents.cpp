// Bytes that hold nothing of use: they were never written, or are left from an earlier lap.
#include <fmt/format.h>

#include <cstring>

#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

/// Large and finite in every float format.
constexpr int kPoison = 0x47;

bool may_leave_junk(const Tensix& core) {
    return std::ranges::count(core.image().excused, report::Rule("never-written")) != 0;
}

}  // namespace

void RaceChecker::note_written(const Span& span) {
    if (const TileName tile = topology_.name_of(span.tile);
        tile.kind == TileKind::kDram || tile.kind == TileKind::kTensix) {
        blanks_.note_write(tile.card, tile.index, span.address, span.bytes);
    }
}

void RaceChecker::note_unplaced_write(const Processor& cpu, const Span& span) {
    const uint64_t address = uint64_t{topology_.name_of(span.tile).index} << 32 | span.address;
    may_leave_junk(cpu.tensix) ? blanks_.short_writes.forget(address, span.bytes)
                               : blanks_.short_writes.note_write(address, span.bytes);
}

void RaceChecker::named_scratch(Processor& cpu, uint32_t address, uint32_t bytes) {
    cores_[cpu.tile()].scratch[address] = bytes;
}

void RaceChecker::judge_unwritten(Processor& cpu, const Span& whole, Stamp stamp, bool is_output) {
    const TileName tile = topology_.name_of(whole.tile);
    Span span = whole;
    if (stamp.is(Use::kTest) || !is_shadowed(span) ||
        (!cpu.tensix.memories.knows_tensors && !in_own_buffer(span))) {
        return;
    }
    if (may_leave_junk(cpu.tensix)) {
        return;
    }
    if (tensor_at(span) != nullptr) {
        const auto junk = blanks_.junk_in(tile.card, tile.index, span.address, span.bytes);
        if (!junk) {
            return;
        }
        std::tie(span.address, span.bytes) = *junk;
    }
    const Memories& memories = memories_of(tile.card);
    const bool poisons = poison_ && tile.kind != TileKind::kEthernet;
    Span blank{span.tile, span.address, 0};
    Stamp short_write;
    shadows_[span.tile].for_each(
        span.address, span.bytes, [&](const Cell& cell, uint32_t address, uint32_t bytes) {
            if (cell.write.step != 0) {
                return;
            }
            if (blank.bytes == 0) {
                blank = {span.tile, address, bytes};
                short_write = cell.write;
            } else if (address == blank.address + blank.bytes) {
                blank.bytes += bytes;
            }
            if (poisons) {
                std::memset(
                    (in_dram(span) ? memories.bank(tile.index) : memories.l1(tile.index)) + address,
                    kPoison, bytes);
            }
        });
    const bool is_stale = short_write.is_pushed != 0;
    const bool is_suspicion = is_stale || !is_output || span.bytes != whole.bytes;
    if (blank.bytes == 0 || !is_new("never-written", stamp, short_write, is_suspicion)) {
        return;
    }
    // Where all is blank, its first byte stands for it.
    const bool names_more = blank.bytes != whole.bytes && blank.bytes > 1;
    Problem problem{.rule = "never-written", .is_suspicion = is_suspicion};
    if (is_stale) {
        problem.message = fmt::format(
            "{} is left from an earlier lap of the buffer{}, and reaches an output", name_of(blank),
            names_more ? fmt::format(", as are the next {}", blank.bytes - 1) : "");
        problem.fix = "fill all that is pushed, with zeros where there is no data";
        problem.earlier_action = "fills only a part of what is pushed";
    } else {
        problem.message = fmt::format(
            "{} was never written{}, and what it holds reaches an output", name_of(blank),
            names_more ? fmt::format(", nor were the next {}", blank.bytes - 1) : "");
    }
    report(std::move(problem), stamp, short_write);
}

// Kernels keep things in pages on purpose: whole pages that they push again, padding that they have
// stored or copied once, and a fixed part beside one that changes. So what counts as left over is
// data from a line whose other data has been replaced, in a push that has some new data too.
void RaceChecker::note_push(const Tensix& core, const CircularBuffer& buffer, uint32_t pages) {
    const uint32_t end = buffer.back.page != 0 ? buffer.back.page : buffer.pages;
    if (buffer.is_on_tensor || buffer.back.skew != 0 || pages > end) {
        return;
    }
    const CoreState& state = cores_[core.id];
    const auto may_be_left = [&](Stamp write) {
        return write.is_pushed != 0 && write.step != 0 && !write.is(Use::kStore) &&
               state.replaced.has(write) && !state.padding.has(write);
    };
    const Span span{core.id, buffer.address + (end - pages) * buffer.page_bytes,
                    pages * buffer.page_bytes};
    Stamp fresh;
    bool has_left_over = false;
    std::vector<Span>& left = left_over_;
    left.clear();
    shadows_[core.id].for_each(
        span.address, span.bytes, [&](Cell& cell, uint32_t address, uint32_t bytes) {
            if (may_be_left(cell.write)) [[unlikely]] {
                const std::span contents(core.l1(address), bytes);
                has_left_over |= std::ranges::any_of(
                    contents, [](std::byte each) { return each != std::byte{0}; });
                left.push_back({core.id, address, bytes});
            } else if (cell.write.step != 0 && cell.write.is_pushed == 0 &&
                       cell.write.in_flight == 0) {
                cell.write.is_pushed = 1;
                fresh = cell.write;
            }
        });
    // Two buffers in one place pass the same pages on from stage to stage.
    const auto has_alias = [&] {
        return std::ranges::count(core.image().buffers, buffer.address, &BufferLayout::address) > 1;
    };
    if (has_left_over && fresh.step != 0 && !has_alias()) {
        fresh.step = 0;
        for (const Span& part : left) {
            shadows_[core.id].for_each(part.address, part.bytes,
                                       [&](Cell& cell, uint32_t, uint32_t) { cell.write = fresh; });
        }
    }
}

// Compute may add to partial sums that it has pushed and popped itself.
void RaceChecker::judge_accumulation(const Span& span, Stamp stamp) {
    const Cell cell = shadows_[span.tile].at(span.address);
    for (const Stamp read : cell.reads) {
        if (cell.write.is_pushed != 0 && read.step != 0 && read.role() < Role::kUnpack &&
            is_new("accumulation-left-on", stamp, read)) {
            report({"accumulation-left-on", fmt::format("L1 accumulation is on, so a pack adds to "
                                                        "{}, a result that has been handed on",
                                                        name_of(span))},
                   stamp, read);
        }
    }
}

}  // namespace sunfleck::blackhole::checker
