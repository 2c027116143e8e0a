#include "ascend/compute/datapath.hpp"

#include <algorithm>
#include <cstring>

#include "ascend/compute/cube.hpp"
#include "ascend/compute/elementwise.hpp"
#include "ascend/compute/moves.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

constexpr Origin kFirstSource = kUnwritten + 1;
constexpr int64_t kSumBytes = 4;

uint64_t pattern_of(Origin origin) { return 0x0101010101010101ULL * origin; }

/// The largest of some origins: good only if all are.
std::byte worst(const std::byte* origins, int64_t count) {
    static constexpr std::byte kGoodUnit[kUnitBytes] = {};
    if (count <= 0 || (count == kUnitBytes && std::memcmp(origins, kGoodUnit, kUnitBytes) == 0)) {
        return std::byte{kGood};
    }
    return *std::max_element(origins, origins + count);
}

/// Calls `visit(offset)` for each aligned word that overlaps the range and was never written.
template <class Visit>
void for_each_unwritten(const Allocation& allocation, int64_t begin, int64_t end, Visit visit) {
    if (allocation.maybe_unwritten) {
        end = std::min(end, allocation.bytes - allocation.bytes % kPatternBytes);
        for (int64_t word = begin - begin % kPatternBytes; word < end; word += kPatternBytes) {
            if (is_unwritten(allocation.data + word)) {
                visit(word);
            }
        }
    }
}

bool is_all_there(const Access& access) {
    bool there = access.at.end() <= access.allocation->bytes;
    if (there && access.allocation->maybe_unwritten) {
        access.at.for_each_run([&](int64_t at) {
            for_each_unwritten(*access.allocation, at, at + access.at.bytes,
                               [&](int64_t) { there = false; });
        });
    }
    return there;
}

}  // namespace

LocalMemory& Datapath::memory(Space space) {
    LocalMemory& memory = memories_[static_cast<size_t>(space)];
    if (!memory) {
        memory = LocalMemory(facts(space).bytes);
    }
    return memory;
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
    memory(access.space).expose(access.at, origin_of(Cause::kUnwritten, instruction, access));
    return memory(access.space).origins();
}

template <class Trace>
void Datapath::track(const Instruction& instruction, bool good, Trace trace) {
    LocalMemory& target = memory(instruction.write.space);
    if (good) {
        target.make_good(instruction.write.at);
    } else {
        target.expose(instruction.write.at, kUnwritten);
        trace(target.origins());
        target.settle(instruction.write.at);
    }
}

// One origin for each line of the kernel and memory. Beyond 254 of those, the last is shared.
Origin Datapath::origin_of(Cause cause, const Instruction& instruction, const Access& access) {
    const auto same = std::find_if(sources_.begin(), sources_.end(), [&](const Source& source) {
        return source.cause == cause && source.label.site.line == instruction.label.site.line &&
               source.label.site.file == instruction.label.site.file &&
               source.access.space == access.space && source.access.allocation == access.allocation;
    });
    const auto index = std::min<size_t>(same - sources_.begin(), UINT8_MAX - kFirstSource);
    if (index == sources_.size()) {
        sources_.push_back({cause, instruction.pipe, instruction.label, access});
    }
    return kFirstSource + index;
}

void Datapath::expect_good(const Instruction& instruction, const std::byte* origins,
                           int64_t bytes) {
    // If a kernel may go on after one origin, another here may still be an error.
    for (std::byte origin = worst(origins, bytes); origin != std::byte{kGood};) {
        SUNFLECK_ASSERT(origin >= std::byte{kFirstSource});
        report_use(instruction, sources_.at(static_cast<Origin>(origin) - kFirstSource));
        std::byte next{kGood};
        for (int64_t at = 0; at < bytes; ++at) {
            next = origins[at] < origin ? std::max(next, origins[at]) : next;
        }
        origin = next;
    }
}

void Datapath::report_use(const Instruction& instruction, const Source& source) {
    const bool overrun = source.cause == Cause::kPastTheEnd;
    const report::Rule rule =
        overrun ? report::Rule("out-of-range") : report::Rule("unwritten-data");
    if (!findings_.wants(rule)) {
        return;
    }
    const std::string place = source.access.allocation != nullptr
                                  ? source.access.allocation->name + " in GM"
                                  : facts(source.access.space).name;
    const std::string what = overrun ? "data from past the end of " + place
                             : source.cause == Cause::kPadding
                                 ? "unwritten padding that a copy left in " + place
                                 : "unwritten data from " + place;
    findings_.raise(
        {.rule = rule,
         .message = what + " reaches " +
                    (instruction.write ? instruction.write.describe() : "the scalar unit"),
         .fix = overrun ? "copy only what the allocation holds" : "",
         .sites = {site_of(kPipeNames[source.pipe], "picks it up", source.label),
                   site_of(kPipeNames[instruction.pipe],
                           instruction.write ? "stores it" : "uses it", instruction.label)}});
}

void Datapath::execute(const Instruction& instruction) {
    std::visit([&](const auto& effect) { run(instruction, effect); }, instruction.effect);
}

uint64_t Datapath::read_element(const Instruction& instruction) {
    const Access& from = instruction.reads[0];
    if (!reads_are_good(instruction)) {
        if (from.allocation == nullptr) {
            expect_good(instruction, origins(instruction, from) + from.at.offset, from.at.bytes);
        } else {
            const std::byte origin{origin_of(Cause::kUnwritten, instruction, from)};
            expect_good(instruction, &origin, 1);
        }
    }
    uint64_t bits = 0;
    std::memcpy(&bits, start(from), from.at.bytes);
    return bits;
}

void Datapath::store(const Instruction& instruction, int64_t offset, const std::byte* from,
                     int64_t bytes) {
    std::byte* to = data(instruction.write) + offset;
    if (instruction.atomic_add == nullptr) {
        std::memcpy(to, from, bytes);
        return;
    }
    for_each_unwritten(*instruction.write.allocation, offset, offset + bytes, [&](int64_t) {
        const std::byte origin{origin_of(Cause::kUnwritten, instruction, instruction.write)};
        expect_good(instruction, &origin, 1);
    });
    instruction.atomic_add({to, to, from, 0, bytes / size_of(instruction.atomic_type)});
}

void Datapath::run(const Instruction& instruction, const Fill& effect) {
    const Access& to = instruction.write;
    to.at.for_each_run([&](int64_t at) { fill(data(to) + at, to.at.bytes, effect.pattern); });
    if (to.allocation == nullptr) {
        memory(to.space).make_good(to.at);
    }
}

void Datapath::run(const Instruction& instruction, const CopyRows& copy) {
    const Access& from = instruction.reads[0];
    if (instruction.write.allocation != nullptr) {
        store_rows(instruction, copy);
        return;
    }
    const bool good = reads_are_good(instruction) && copy.tail != CopyRows::Tail::kMeaningless;
    if (!good && from.allocation != nullptr) {
        load_doubtful_rows(instruction, copy);
        return;
    }
    move(copy, data(instruction.write), data(from), copy.pattern);
    track(instruction, good, [&](std::byte* to) { move(copy, to, origins(instruction, from), 0); });
}

void Datapath::store_rows(const Instruction& instruction, const CopyRows& copy) {
    const Access& from = instruction.reads[0];
    const std::byte* marks = reads_are_good(instruction) ? nullptr : origins(instruction, from);
    for (int64_t row = 0; row < copy.rows; ++row) {
        const int64_t at = copy.from + row * copy.from_pitch;
        if (marks != nullptr) {
            expect_good(instruction, marks + at, copy.bytes);
        }
        store(instruction, copy.to + row * copy.to_pitch, data(from) + at, copy.bytes);
    }
}

// GM keeps no origins, so each row is staged together with ones made for it.
void Datapath::load_doubtful_rows(const Instruction& instruction, const CopyRows& copy) {
    const Access& from = instruction.reads[0];
    const Allocation& allocation = *from.allocation;
    const Origin tail = copy.tail == CopyRows::Tail::kMeaningless
                            ? origin_of(Cause::kPadding, instruction, instruction.write)
                            : kGood;
    const std::byte past_the_end{origin_of(Cause::kPastTheEnd, instruction, from)};
    const std::byte unwritten{origin_of(Cause::kUnwritten, instruction, from)};
    scratch_.resize(2 * copy.bytes);
    std::byte* values = scratch_.data();
    std::byte* marks = values + copy.bytes;
    track(instruction, false, [&](std::byte* target_origins) {
        for (int64_t row = 0; row < copy.rows; ++row) {
            const int64_t at = copy.from + row * copy.from_pitch;
            const int64_t there = std::clamp<int64_t>(allocation.bytes - at, 0, copy.bytes);
            std::fill(values, marks + there, std::byte{0});
            std::fill(marks + there, marks + copy.bytes, past_the_end);
            std::copy_n(allocation.data + std::min(at, allocation.bytes), there, values);
            for_each_unwritten(allocation, at, at + there, [&](int64_t word) {
                std::fill(marks + std::max<int64_t>(word - at, 0),
                          marks + std::min(word + kPatternBytes - at, there), unwritten);
            });
            const CopyRows one{.to = copy.to + row * copy.to_pitch,
                               .bytes = copy.bytes,
                               .unit_pitch = copy.unit_pitch,
                               .tail = copy.tail};
            move(one, data(instruction.write), values, copy.pattern);
            move(one, target_origins, marks, pattern_of(tail));
        }
    });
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
        std::memset(marks + window.to, origin_of(Cause::kPadding, instruction, to), to.at.bytes);
        move(window, marks, origins(instruction, from));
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
        std::memset(of_row, origin_of(Cause::kPadding, instruction, instruction.write), rows);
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
    scratch_.resize(2 * strips * kSumRowBytes);
    std::byte* sums = scratch_.data();
    std::byte* converted = sums + strips * kSumRowBytes;
    const auto gather = [&](const std::byte* plane, int64_t row) {
        for (int64_t strip = 0; strip < strips; ++strip) {
            std::memcpy(
                sums + strip * kSumRowBytes,
                plane + from.at.offset + strip * effect.from_strip_pitch + row * kSumRowBytes,
                kSumRowBytes);
        }
    };
    const auto target = [&](int64_t row, int64_t column) {
        return to.at.offset + row * effect.row_pitch + column / effect.group * effect.group_pitch +
               column % effect.group * size;
    };
    // `marks` is null for GM, where the data must be good.
    const auto trace = [&](std::byte* marks) {
        const std::byte* of_sums = origins(instruction, from);
        const std::byte* of_scales =
            scales ? origins(instruction, scales) + scales.at.offset : nullptr;
        for (int64_t row = 0; row < effect.rows; ++row) {
            gather(of_sums, row);
            for (int64_t j = 0; of_scales != nullptr && j < effect.columns; ++j) {
                sums[j * kSumBytes] = std::max(sums[j * kSumBytes], worst(of_scales + j * 8, 8));
            }
            if (marks == nullptr) {
                expect_good(instruction, sums, effect.columns * kSumBytes);
            }
            for (int64_t j = 0; marks != nullptr && j < effect.columns; ++j) {
                std::fill_n(marks + target(row, j), size, worst(sums + j * kSumBytes, kSumBytes));
            }
        }
    };
    if (to.allocation == nullptr) {
        track(instruction, reads_are_good(instruction), trace);
    } else if (!reads_are_good(instruction)) {
        trace(nullptr);
    }
    for (int64_t row = 0; row < effect.rows; ++row) {
        gather(data(from), row);
        convert_sums(effect, converted, sums, start(scales));
        for (int64_t column = 0; column < effect.columns; column += effect.group) {
            store(instruction, target(row, column), converted + column * size, effect.group * size);
        }
    }
}

void Datapath::run(const Instruction& instruction, const Elementwise& operation) {
    const auto& reads = instruction.reads;
    const bool good = reads_are_good(instruction);
    const int64_t from_size = size_of(operation.from_type);
    const int64_t to_size = size_of(operation.to_type);
    // The origins are gathered first, because the target may be a source.
    scratch_.assign(good ? 0 : operation.count, std::byte{kGood});
    for (const Access& read : reads) {
        const std::byte* marks = good ? nullptr : origins(instruction, read);
        for (int64_t i = 0; marks != nullptr && i < operation.count; ++i) {
            scratch_[i] =
                std::max(scratch_[i], worst(marks + read.at.offset + i * from_size, from_size));
        }
    }
    operation.compute({start(instruction.write), start(reads[0]), start(reads[1]), operation.scalar,
                       operation.count});
    track(instruction, good, [&](std::byte* to) {
        for (int64_t i = 0; i < operation.count; ++i) {
            std::fill_n(to + instruction.write.at.offset + i * to_size, to_size, scratch_[i]);
        }
    });
}

// Each repeat packs its lanes, computes and unpacks them, so it sees what earlier repeats wrote.
void Datapath::run(const Instruction& instruction, const Strided& strided) {
    SUNFLECK_DEBUG_ASSERT(instruction.write.space == Space::kUb);
    LocalMemory& ub = memory(Space::kUb);
    const auto for_parts = [&](bool written, auto visit) {
        instruction.for_each_part(
            [&](const Access& /*access*/, const check::Footprint& part, bool writes) {
                if (writes == written) {
                    visit(part);
                }
            });
    };
    bool good = true;
    for_parts(false, [&](const auto& part) { good = good && ub.is_good(part); });
    if (!good) {
        // The target first: where it shares a unit with a source, the source's origins must stay.
        const Origin fresh = origin_of(Cause::kUnwritten, instruction, instruction.reads[0]);
        for_parts(true, [&](const auto& part) { ub.expose(part, kUnwritten); });
        for_parts(false, [&](const auto& part) { ub.expose(part, fresh); });
    }
    alignas(float) std::byte packed[3][kRepeatBytes];
    for (int64_t repeat = 0; repeat < strided.lanes.repeats; ++repeat) {
        const LaneMask lanes = strided.lanes.of(repeat);
        std::array<const std::byte*, 2> sources{};
        for (size_t index = 0; index < sources.size() && instruction.reads[index]; ++index) {
            pack(packed[index], ub.data(), strided.from[index], repeat, lanes);
            sources[index] = packed[index];
        }
        strided.operation.compute(
            {packed[2], sources[0], sources[1], strided.operation.scalar, count_lanes(lanes)});
        unpack(ub.data(), packed[2], strided.to, repeat, lanes);
        if (!good) {
            trace_repeat(instruction, strided, repeat);
        }
    }
    for_parts(true, [&](const auto& part) { good ? ub.make_good(part) : ub.settle(part); });
}

void Datapath::trace_repeat(const Instruction& instruction, const Strided& strided,
                            int64_t repeat) {
    std::byte* marks = memory(Space::kUb).origins();
    const LaneMask lanes = strided.lanes.of(repeat);
    const int64_t count = count_lanes(lanes);
    std::byte packed[kRepeatBytes];
    std::byte of_lane[kMaskBits] = {};
    for (size_t index = 0; index < strided.from.size() && instruction.reads[index]; ++index) {
        const int64_t size = strided.from[index].element_bytes;
        pack(packed, marks, strided.from[index], repeat, lanes);
        for (int64_t i = 0; i < count; ++i) {
            of_lane[i] = std::max(of_lane[i], worst(packed + i * size, size));
        }
    }
    for (int64_t i = 0; i < count; ++i) {
        std::fill_n(packed + i * strided.to.element_bytes, strided.to.element_bytes, of_lane[i]);
    }
    unpack(marks, packed, strided.to, repeat, lanes);
}

}  // namespace sunfleck::ascend
