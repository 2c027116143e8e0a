// What the vector unit's instructions do.
#include "ascend/compute/datapath.hpp"
#include "ascend/compute/moves.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {

void Datapath::run(const Instruction& instruction, const Elementwise& operation) {
    const auto& reads = instruction.reads;
    const bool good = reads_are_good(instruction);
    const int64_t to_size = operation.to_bytes;
    // The origins are gathered first, because the target may be a source.
    scratch_.assign(good ? 0 : operation.count, std::byte{kGood});
    for (const Access& read : reads) {
        const int64_t from_size =
            &read == &reads[Elementwise::kOld] ? to_size : operation.from_bytes;
        const std::byte* marks = good ? nullptr : origins(instruction, read);
        for (int64_t i = 0; marks != nullptr && i < operation.count; ++i) {
            scratch_[i] =
                std::max(scratch_[i], worst(marks + read.at.offset + i * from_size, from_size));
        }
    }
    operation.compute({start(instruction.write), start(reads[0]), start(reads[1]), operation.scalar,
                       operation.count, start(reads[Elementwise::kOld]), operation.mode});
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
        const Origin fresh = table_.of(Cause::kUnwritten, instruction, instruction.reads[0]);
        for_parts(true, [&](const auto& part) { ub.expose(part, kUnwritten); });
        for_parts(false, [&](const auto& part) { ub.expose(part, fresh); });
    }
    alignas(float) std::byte packed[4][kRepeatBytes];
    for (int64_t repeat = 0; repeat < strided.lanes.repeats; ++repeat) {
        const LaneMask lanes = strided.lanes.of(repeat);
        std::array<const std::byte*, 3> sources{};
        for (size_t index = 0; index < sources.size(); ++index) {
            if (instruction.reads[index]) {
                pack(packed[index], ub.data(), strided.from[index], repeat, lanes);
                sources[index] = packed[index];
            }
        }
        strided.operation.compute({packed[3], sources[0], sources[1], strided.operation.scalar,
                                   count_lanes(lanes), sources[Elementwise::kOld],
                                   strided.operation.mode});
        unpack(ub.data(), packed[3], strided.to, repeat, lanes);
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
    for (size_t index = 0; index < strided.from.size(); ++index) {
        if (!instruction.reads[index]) {
            continue;
        }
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

std::span<const Routine::Part> Datapath::execute_routine(const Instruction& instruction) {
    const auto& routine = std::get<Routine>(instruction.effect);
    RoutineMemory ub(memory(Space::kUb), registers_, touched_, instruction.label, findings_,
                     [&] { return table_.of(Cause::kUnwritten, instruction, instruction.write); });
    watch_reads(instruction, ub);
    routine.run(routine, ub);
    const std::span<const Routine::Part> parts = ub.finish();
    note_parts(parts);
    return parts;
}

}  // namespace sunfleck::ascend
