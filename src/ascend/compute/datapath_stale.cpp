// Tells each memory's Fillings what instructions do, and makes meaningless what has gone stale.
#include <algorithm>

#include "ascend/compute/datapath.hpp"

namespace sunfleck::ascend {
namespace {

bool works_in_place(const Instruction& instruction) {
    if (const auto* multiply = std::get_if<Multiply>(&instruction.effect)) {
        return multiply->start == Multiply::Start::kOld;
    }
    const Access& to = instruction.write;
    return std::any_of(instruction.reads.begin(), instruction.reads.end(), [&](const Access& read) {
        return instruction.pipe == PIPE_V && read && read.at.offset == to.at.offset &&
               read.at.covers(to.at);
    });
}

}  // namespace

Fillings& Datapath::fillings(Space space) {
    Fillings& fillings = fillings_[static_cast<size_t>(space)];
    if (!fillings) [[unlikely]] {
        fillings = Fillings(facts(space).bytes, arena_);
    }
    return fillings;
}

void Datapath::spoil_stale(Cause cause, const Instruction& instruction, const Access& access) {
    const Origin origin = table_.of(cause, instruction, access, stale_.front().filled_by);
    for (const Fillings::Stale& stale : stale_) {
        memory(access.space).spoil(stale.begin, stale.end, origin);
    }
    stale_.clear();
}

void Datapath::note_reads(const Instruction& instruction) {
    if (!follows_fillings_) {
        return;
    }
    instruction.for_each_part([&](const Access& access, const check::Footprint& at, bool writes) {
        if (!writes && access.allocation == nullptr) {
            fillings(access.space).note_read(access, at, stale_);
            if (!stale_.empty()) {
                spoil_stale(Cause::kSkipped, instruction, access);
            }
        }
    });
}

void Datapath::note_write(const Instruction& instruction) {
    const Access& to = instruction.write;
    if (!follows_fillings_ || to.allocation != nullptr || works_in_place(instruction)) {
        return;
    }
    if (instruction.reads[0]) {
        fillings(to.space).note_filling(instruction, stale_);
        if (!stale_.empty()) {
            spoil_stale(Cause::kLeftOver, instruction, to);
        }
    } else {
        instruction.for_each_part([&](const Access& /*to*/, const check::Footprint& at,
                                      bool /*writes*/) { fillings(to.space).note_lasting(at); });
    }
}

void Datapath::watch_reads(const Instruction& instruction, RoutineMemory& ub) {
    if (follows_fillings_ && fillings(Space::kUb).has_rests()) {
        ub.watch_reads([this, &instruction](const Strides& operand, const check::Footprint& at) {
            fillings(Space::kUb).find_rest(operand.offset, at, stale_);
            if (!stale_.empty()) {
                spoil_stale(Cause::kSkipped, instruction, instruction.write);
            }
        });
    }
}

// A routine's results are often gathered piece by piece, so they are taken to last.
void Datapath::note_parts(std::span<const Routine::Part> parts) {
    if (!follows_fillings_) {
        return;
    }
    for (const Routine::Part& part : parts) {
        if (part.writes) {
            fillings(Space::kUb).note_lasting(part.at);
        } else {
            fillings(Space::kUb).note_use(part.at);
        }
    }
}

}  // namespace sunfleck::ascend
