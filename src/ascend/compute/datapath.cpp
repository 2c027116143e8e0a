#include "ascend/compute/datapath.hpp"

#include <algorithm>
#include <cstring>

#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {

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

}  // namespace sunfleck::ascend
