// What the loads into L0, Mmad and Fixpipe do.
#include <algorithm>
#include <cstring>

#include "ascend/compute/cube.hpp"
#include "ascend/compute/datapath.hpp"
#include "ascend/compute/fixpipe.hpp"
#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {
namespace {

constexpr int64_t kSumBytes = 4;

}  // namespace

void Datapath::run(const Instruction& instruction, const TransposeSquares& squares) {
    const Access& from = instruction.reads[0];
    move(squares, data(instruction.write), data(from), false);
    if (reads_are_good(instruction)) {
        memory(instruction.write.space).make_good(instruction.write.at);
        return;
    }
    const int64_t fractals = fractals_per_square(squares.type);
    for (int64_t repeat = 0; repeat < squares.repeats; ++repeat) {
        TransposeSquares one = squares;
        one.to += repeat * squares.to_pitch;
        one.from += repeat * squares.from_pitch;
        one.repeats = 1;
        track_part(instruction,
                   check::Footprint::of(one.to, kFractalBytes, fractals, one.fractal_pitch),
                   {one.from, fractals * kFractalBytes},
                   [&](std::byte* to, const std::byte* marks) { move(one, to, marks, true); });
    }
}

void Datapath::run(const Instruction& instruction, const LoadWindow& window) {
    const Access& from = instruction.reads[0];
    const Access& to = instruction.write;
    const bool fills_fractals = size_of(window.type, window.rows * window.columns) == to.at.bytes;
    move(window, data(to), data(from));
    track(instruction, fills_fractals && reads_are_good(instruction), [&](std::byte* marks) {
        std::memset(marks + window.to, table_.of(Cause::kPadding, instruction, to), to.at.bytes);
        move(window, marks, origins(instruction, from));
    });
}

void Datapath::run(const Instruction& instruction, const ImageToColumns& load) {
    const Access& from = instruction.reads[0];
    const Access& to = instruction.write;
    const LoadWindow& window = load.window;
    const bool fills_fractals = size_of(window.type, window.rows * window.columns) == to.at.bytes;
    move(load, data(to), data(from), load.pattern, scratch_);
    track(instruction, fills_fractals && reads_are_good(instruction), [&](std::byte* marks) {
        std::memset(marks + window.to, table_.of(Cause::kPadding, instruction, to), to.at.bytes);
        move(load, marks, origins(instruction, from), kGood, scratch_);
    });
}

void Datapath::run(const Instruction& instruction, const Multiply& multiply) {
    const Access& c = instruction.write;
    const auto& reads = instruction.reads;
    active_cube_kernels().multiply(
        multiply, {start(c), start(reads[Multiply::kA]), start(reads[Multiply::kB]),
                   start(reads[Multiply::kBias]), start(reads[Multiply::kIndex])});
    const bool good = reads_are_good(instruction) && multiply.m != 1;
    if (!good || (multiply.start == Multiply::Start::kOld && !memory(c.space).is_good(c.at))) {
        trace_product(instruction, multiply);
    } else if (multiply.start != Multiply::Start::kOld) {
        memory(c.space).make_good(c.at);
    }
}

// A sum is meaningless if its row of A, its column of B or its start is.
void Datapath::trace_product(const Instruction& instruction, const Multiply& multiply) {
    // The origins of some bytes of an operand, or null if all are good.
    const auto marks = [&](Multiply::Read which, int64_t at, int64_t bytes) -> const std::byte* {
        Access part = instruction.reads[which];
        part.at = {part.at.offset + at, bytes};
        return part && !memory(part.space).is_good(part.at)
                   ? origins(instruction, part) + part.at.offset
                   : nullptr;
    };
    const int64_t rows = round_up(multiply.m, kFractalRows);
    const int64_t columns = round_up(multiply.n, kFractalRows);
    const int64_t a_bytes = size_of(multiply.type, multiply.k);
    const int64_t b_bytes = multiply.sparse ? 2 * divide_up(multiply.k, 4) : a_bytes;
    scratch_.assign(rows + columns, std::byte{kGood});
    std::byte* of_row = scratch_.data();
    std::byte* of_column = of_row + rows;

    // Each of a fractal's lines is `pitch` long, and its first `bytes` count.
    const auto take_lines = [](std::byte* of_line, const std::byte* fractal, int64_t pitch,
                               int64_t bytes) {
        for (int64_t line = 0; fractal != nullptr && line < kFractalRows; ++line) {
            of_line[line] = std::max(of_line[line], worst(fractal + line * pitch, bytes));
        }
    };

    if (multiply.m == 1) {
        std::memset(of_row, table_.of(Cause::kPadding, instruction, instruction.write), rows);
        const std::byte* vector = marks(Multiply::kA, 0, a_bytes);
        of_row[0] = vector != nullptr ? worst(vector, a_bytes) : std::byte{kGood};
    }
    for (int64_t i = 0; multiply.m != 1 && i < rows; i += kFractalRows) {
        int64_t fractal = i / kFractalRows * multiply.a_fractals_per_row * kFractalBytes;
        for (int64_t at = 0; at < a_bytes; at += kUnitBytes, fractal += kFractalBytes) {
            take_lines(of_row + i, marks(Multiply::kA, fractal, kFractalBytes), kUnitBytes,
                       std::min(kUnitBytes, a_bytes - at));
        }
    }
    for (int64_t j = 0; j < columns; j += kFractalRows) {
        take_lines(of_column + j, marks(Multiply::kBias, j * kSumBytes, kSumRowBytes), kSumBytes,
                   kSumBytes);
        for (int64_t at = 0; at < b_bytes; at += kUnitBytes) {
            constexpr int64_t kScale = kBytesPerIndexByte;
            const int64_t fractal = at * columns + j * kUnitBytes;
            const int64_t bytes = std::min(kUnitBytes, b_bytes - at);
            take_lines(of_column + j, marks(Multiply::kB, fractal, kFractalBytes), kUnitBytes,
                       bytes);
            take_lines(of_column + j,
                       marks(Multiply::kIndex, fractal / kScale, kFractalBytes / kScale),
                       kUnitBytes / kScale, divide_up(bytes, kScale));
        }
    }
    mark_sums(instruction, multiply, {of_row, of_column}, {of_column, of_column + columns});
}

void Datapath::mark_sums(const Instruction& instruction, const Multiply& multiply,
                         std::span<const std::byte> of_row, std::span<const std::byte> of_column) {
    const Access& c = instruction.write;
    LocalMemory& sums = memory(c.space);
    if (multiply.start != Multiply::Start::kOld) {
        sums.make_good(c.at);
    } else if (sums.has_fresh_unit(c.at)) {
        origins(instruction, c);
        sums.settle(c.at);
    }
    const auto rows = static_cast<int64_t>(of_row.size());
    const auto strips = static_cast<int64_t>(of_column.size()) / kFractalRows;
    const int64_t strip_bytes = rows * kSumRowBytes;
    for (int64_t i = 0; i < rows; ++i) {
        for (int64_t strip = 0; of_row[i] != std::byte{kGood} && strip < strips; ++strip) {
            const int64_t at = c.at.offset + strip * strip_bytes + i * kSumRowBytes;
            sums.spoil(at, at + kSumRowBytes, static_cast<Origin>(of_row[i]));
        }
    }
    for (int64_t strip = 0; strip < strips; ++strip) {
        const std::byte* of_strip = &of_column[strip * kFractalRows];
        if (worst(of_strip, kFractalRows) == std::byte{kGood}) {
            continue;
        }
        const check::Footprint at{c.at.offset + strip * strip_bytes, strip_bytes};
        sums.expose(at, kUnwritten);
        for (int64_t j = 0; j < kFractalRows; ++j) {
            std::byte* mark = sums.origins() + at.offset + j * kSumBytes;
            for (int64_t i = 0; of_strip[j] != std::byte{kGood} && i < rows; ++i) {
                mark[i * kSumRowBytes] = std::max(mark[i * kSumRowBytes], of_strip[j]);
            }
        }
        sums.settle(at);
    }
}

// The columns that pad the last strip are read, but not stored.
bool Datapath::stores_only_good_sums(const Instruction& instruction, const StoreSums& store) {
    const Access& scales = instruction.reads[1];
    const int64_t whole = store.columns / kFractalRows;
    const int64_t bytes = store.rows * kSumRowBytes;
    Access last = instruction.reads[0];
    if (store.columns % kFractalRows == 0 || (scales && !memory(scales.space).is_good(scales.at)) ||
        (whole != 0 && !memory(last.space)
                            .is_good(check::Footprint::of(last.at.offset, bytes, whole,
                                                          store.from_strip_pitch)))) {
        return false;
    }
    last.at = {last.at.offset + whole * store.from_strip_pitch, bytes};
    const std::byte* marks = origins(instruction, last) + last.at.offset;
    for (int64_t at = 0; at < bytes; at += kSumRowBytes) {
        if (worst(marks + at, store.columns % kFractalRows * kSumBytes) != std::byte{kGood}) {
            return false;
        }
    }
    return true;
}

void Datapath::run(const Instruction& instruction, const StoreSums& effect) {
    const Access& from = instruction.reads[0];
    const Access& scales = instruction.reads[1];
    const Access& to = instruction.write;
    const int64_t strips = divide_up(effect.columns, kFractalRows);
    const int64_t size = size_of(effect.to_type);
    scratch_.resize(3 * strips * kSumRowBytes + scales.at.bytes);
    std::byte* sums = scratch_.data();
    std::byte* converted = sums + strips * kSumRowBytes;
    std::byte* marks = converted + strips * kSumRowBytes;  // of the converted row
    // The card copies them first, so in L1 the target may lie over them.
    std::byte* scale_words = scales ? marks + strips * kSumRowBytes : nullptr;
    std::copy_n(start(scales), scales.at.bytes, scale_words);
    const auto gather = [&](const std::byte* plane, int64_t row) {
        for (int64_t strip = 0; strip < strips; ++strip) {
            std::memcpy(
                sums + strip * kSumRowBytes,
                plane + from.at.offset + strip * effect.from_strip_pitch + row * kSumRowBytes,
                kSumRowBytes);
        }
    };
    // Calls `visit(offset in the target, byte of the row, bytes)` for each group of a row.
    const auto for_each_group = [&](int64_t row, auto visit) {
        for (int64_t group = 0; group * effect.group < effect.columns; ++group) {
            visit(to.at.offset + row * effect.row_pitch + group * effect.group_pitch,
                  group * effect.group * size, effect.group * size);
        }
    };
    const bool good = reads_are_good(instruction) || stores_only_good_sums(instruction, effect);
    const std::byte* of_sums = good ? nullptr : origins(instruction, from);
    const std::byte* of_scales =
        good || !scales ? nullptr : origins(instruction, scales) + scales.at.offset;
    const auto trace_row = [&](int64_t row) {
        gather(of_sums, row);
        for (int64_t j = 0; j < effect.columns; ++j) {
            const std::byte of_scale =
                of_scales != nullptr ? worst(of_scales + j * 8, 8) : std::byte{kGood};
            std::fill_n(marks + j * size, size,
                        std::max(worst(sums + j * kSumBytes, kSumBytes), of_scale));
        }
    };
    const bool to_gm = to.allocation != nullptr;
    if (!to_gm) {
        track(instruction, good, [&](std::byte* of_target) {
            for (int64_t row = 0; row < effect.rows; ++row) {
                trace_row(row);
                for_each_group(row, [&](int64_t offset, int64_t at, int64_t bytes) {
                    std::memcpy(of_target + offset, marks + at, bytes);
                });
            }
        });
    }
    for (int64_t row = 0; row < effect.rows; ++row) {
        if (to_gm && !good) {
            trace_row(row);
        }
        gather(data(from), row);
        convert_sums(effect, converted, sums, scale_words);
        if (instruction.saturates) {
            active_vector_kernels().saturate(effect.to_type, converted, effect.columns);
        }
        for_each_group(row, [&](int64_t offset, int64_t at, int64_t bytes) {
            store(instruction, offset, converted + at, bytes,
                  to_gm && !good ? marks + at : nullptr);
        });
    }
}

}  // namespace sunfleck::ascend
