#include "ascend/compute/datapath.hpp"

#include <algorithm>
#include <cstring>

#include "ascend/compute/cube.hpp"
#include "ascend/compute/fixpipe.hpp"
#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

constexpr int64_t kSumBytes = 4;

}  // namespace

LocalMemory& Datapath::open(Space space) {
    return memories_[static_cast<size_t>(space)] = LocalMemory(facts(space).bytes, arena_);
}

std::byte* Datapath::data(const Access& access) {
    return access.allocation != nullptr ? access.allocation->data : memory(access.space).data();
}

std::byte* Datapath::start(const Access& access) {
    return access ? data(access) + access.at.offset : nullptr;
}

bool Datapath::reads_are_good(const Instruction& instruction) {
    return std::all_of(instruction.reads.begin(), instruction.reads.end(), [&](const Access& read) {
        return !read || (read.allocation != nullptr ? is_all_there(read)
                                                    : memory(read.space).is_good(read.at));
    });
}

std::byte* Datapath::origins(const Instruction& instruction, const Access& access) {
    if (!access) {
        return nullptr;
    }
    memory(access.space).expose(access.at, table_.of(Cause::kUnwritten, instruction, access));
    return memory(access.space).origins();
}

void Datapath::execute(const Instruction& instruction) {
    note_reads(instruction);
    if (std::any_of(instruction.reads.begin(), instruction.reads.end(),
                    [](const Access& read) { return read.overhang_from != 0; })) [[unlikely]] {
        run_with_overhangs(instruction);
    } else {
        run_effect(instruction);
    }
    note_write(instruction);
}

void Datapath::run_with_overhangs(const Instruction& instruction) {
    struct Saved {
        Space space;
        check::Footprint at;
        std::vector<std::byte> origins;
    };
    std::vector<Saved> saved;
    for (const Access& read : instruction.reads) {
        if (read.overhang_from != 0 && findings_.wants("beyond-buffer")) {
            LocalMemory& source = memory(read.space);
            const check::Footprint at{read.overhang_from, read.at.end() - read.overhang_from};
            source.expose(at, kUnwritten);
            const std::byte* marks = source.origins() + at.offset;
            saved.push_back({read.space, at, {marks, marks + at.bytes}});
            const Origin origin = table_.of(Cause::kOverhang, instruction, read);
            std::memset(source.origins() + at.offset, origin, at.bytes);
            source.settle(at);
        }
    }
    run_effect(instruction);
    for (const Saved& old : saved) {
        if (instruction.write.space != old.space || !instruction.write.at.overlaps(old.at)) {
            std::copy(old.origins.begin(), old.origins.end(),
                      memory(old.space).origins() + old.at.offset);
            memory(old.space).settle(old.at);
        }
    }
}

void Datapath::run_effect(const Instruction& instruction) {
    std::visit(
        [&]<class Kind>(const Kind& effect) {
            if constexpr (!std::is_same_v<Kind, Routine>) {
                run(instruction, effect);
            }
        },
        instruction.effect);
    // Fixpipe saturates as it converts.
    if (instruction.saturates && instruction.pipe != PIPE_FIX) {
        const Type type = instruction.result_type;
        instruction.for_each_part(
            [&](const Access& access, const check::Footprint& at, bool writes) {
                at.for_each_run([&](int64_t offset) {
                    active_vector_kernels().saturate(type, data(access) + offset,
                                                     writes ? at.bytes / size_of(type) : 0);
                });
            });
    }
}

uint64_t Datapath::read_element(const Instruction& instruction) {
    const Access& from = instruction.reads[0];
    note_reads(instruction);
    uint64_t bits = 0;
    std::memcpy(&bits, start(from), from.at.bytes);
    if (reads_are_good(instruction)) {
        return bits;
    }
    if (from.allocation == nullptr) {
        table_.expect_good(instruction, origins(instruction, from) + from.at.offset, from.at.bytes);
    } else {
        std::byte marks[sizeof bits];
        stage(instruction, from.at.offset, from.at.bytes, reinterpret_cast<std::byte*>(&bits),
              marks);
        table_.expect_good(instruction, marks, from.at.bytes);
    }
    return bits;
}

void Datapath::run(const Instruction& instruction, const TransposeSquares& squares) {
    const Access& from = instruction.reads[0];
    move(squares, data(instruction.write), data(from), false);
    track(instruction, reads_are_good(instruction),
          [&](std::byte* to) { move(squares, to, origins(instruction, from), true); });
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
    const auto marks = [&](const Access& access) {
        return access ? origins(instruction, access) + access.at.offset : nullptr;
    };
    const std::byte* a = marks(instruction.reads[Multiply::kA]);
    const std::byte* b = marks(instruction.reads[Multiply::kB]);
    const std::byte* bias = marks(instruction.reads[Multiply::kBias]);
    const std::byte* index = marks(instruction.reads[Multiply::kIndex]);
    const int64_t rows = round_up(multiply.m, kFractalRows);
    const int64_t columns = round_up(multiply.n, kFractalRows);
    const int64_t a_bytes = size_of(multiply.type, multiply.k);
    const int64_t b_bytes = multiply.sparse ? 2 * divide_up(multiply.k, 4) : a_bytes;
    scratch_.assign(rows + columns, std::byte{kGood});
    std::byte* of_row = scratch_.data();
    std::byte* of_column = of_row + rows;

    if (multiply.m == 1) {
        std::memset(of_row, table_.of(Cause::kPadding, instruction, instruction.write), rows);
        of_row[0] = worst(a, a_bytes);
    }
    for (int64_t i = 0; multiply.m != 1 && i < rows; ++i) {
        const std::byte* line = a + i / kFractalRows * multiply.a_fractals_per_row * kFractalBytes +
                                i % kFractalRows * kUnitBytes;
        for (int64_t at = 0; at < a_bytes; at += kUnitBytes, line += kFractalBytes) {
            of_row[i] = std::max(of_row[i], worst(line, std::min(kUnitBytes, a_bytes - at)));
        }
    }
    for (int64_t j = 0; j < columns; ++j) {
        of_column[j] = bias != nullptr ? worst(bias + j * kSumBytes, kSumBytes) : std::byte{kGood};
        for (int64_t at = 0; at < b_bytes; at += kUnitBytes) {
            const int64_t line = at * columns + j * kUnitBytes;
            const int64_t bytes = std::min(kUnitBytes, b_bytes - at);
            of_column[j] = std::max(of_column[j], worst(b + line, bytes));
            if (index != nullptr) {
                of_column[j] = std::max(of_column[j], worst(index + line / kBytesPerIndexByte,
                                                            divide_up(bytes, kBytesPerIndexByte)));
            }
        }
    }

    std::byte* c = marks(instruction.write);
    if (multiply.start != Multiply::Start::kOld) {
        std::memset(c, kGood, instruction.write.at.bytes);
    }
    for (int64_t strip = 0; strip < columns; strip += kFractalRows) {
        const bool good_strip = worst(of_column + strip, kFractalRows) == std::byte{kGood};
        for (int64_t i = 0; i < rows; ++i, c += kSumRowBytes) {
            if (of_row[i] != std::byte{kGood}) {
                std::fill_n(c, kSumRowBytes, of_row[i]);
            }
            for (int64_t j = 0; !good_strip && j < kFractalRows; ++j) {
                c[j * kSumBytes] = std::max(c[j * kSumBytes], of_column[strip + j]);
            }
        }
    }
    memory(Space::kL0C).settle(instruction.write.at);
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
    const bool good = reads_are_good(instruction);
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
