// A core's memories, and what instructions do to them. It follows meaningless data from where it
// arises, and reports it when some is about to reach the scalar unit or GM. A launch may instead
// leave the finding in GM with the data, for when the host reads it.
//
// An instruction whose reads are all good only moves data. Any other also moves origins, in three
// steps that must keep their order: `expose` spells them out, they are moved, and `settle`
// summarises them again. Every origin above kUnwritten has its entry in `table_`.
#pragma once

#include <array>
#include <vector>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascend/chip/observer.hpp"
#include "ascend/compute/fillings.hpp"
#include "ascend/compute/local_memory.hpp"
#include "ascend/compute/origin_table.hpp"
#include "ascend/compute/routine.hpp"

namespace sunfleck::ascend {

class Datapath {
public:
    /// With `defers`, meaningless data may be stored to GM, and GM that was never written reads as
    /// zeros, as it usually does on the card.
    Datapath(Findings& findings, Arena& arena, bool defers)
        : findings_(findings),
          arena_(arena),
          defers_(defers),
          follows_fillings_(findings.wants("stale-data")),
          table_(findings) {}

    /// Any but a Routine.
    void execute(const Instruction& instruction);
    /// Returns what it touched, which lasts until the next call.
    std::span<const Routine::Part> execute_routine(const Instruction& instruction);
    /// Of a store to GM that is about to be made.
    Content content_of(const Instruction& instruction);
    const VectorRegisters& registers() const { return registers_; }
    /// Empty until its first use.
    const LocalMemory& local_memory(Space space) const {
        return memories_[static_cast<size_t>(space)];
    }
    /// The data at the start of an access; null for an absent one.
    std::byte* start(const Access& access);

    /// The scalar unit's read of one element. The write is a Fill.
    uint64_t read_element(const Instruction& instruction);

private:
    // datapath.cpp
    void run_effect(const Instruction& instruction);
    /// The same, with the bytes that its reads take from past their tensors meaningless meanwhile.
    void run_with_overhangs(const Instruction& instruction);

    // datapath_cube.cpp
    void run(const Instruction& instruction, const TransposeSquares& squares);
    void run(const Instruction& instruction, const LoadWindow& window);
    void run(const Instruction& instruction, const ImageToColumns& load);
    void run(const Instruction& instruction, const Multiply& multiply);
    void run(const Instruction& instruction, const StoreSums& store);
    bool stores_only_good_sums(const Instruction& instruction, const StoreSums& store);
    void trace_product(const Instruction& instruction, const Multiply& multiply);
    void mark_sums(const Instruction& instruction, const Multiply& multiply,
                   std::span<const std::byte> of_row, std::span<const std::byte> of_column);

    // datapath_copies.cpp
    void run(const Instruction& instruction, const Fill& fill);
    void run(const Instruction& instruction, const CopyRows& copy);
    void run(const Instruction& instruction, const PadRows& pad);
    /// Takes bytes from GM, and makes an origin for each.
    void stage(const Instruction& instruction, int64_t at, int64_t bytes, std::byte* values,
               std::byte* marks);
    /// Calls `place(row, target, source, pattern)` for the values of each row, and for its origins.
    template <class Place>
    void load_doubtful_rows(const Instruction& instruction, const CopyRows& copy,
                            bool is_padding_meaningless, Place place);
    /// Writes or combines one run of the instruction's target. `origins`, if it is not null, has
    /// one for each byte, and the target is in GM.
    void store(const Instruction& instruction, int64_t offset, const std::byte* from, int64_t bytes,
               const std::byte* origins = nullptr);
    void combine(const Instruction& instruction, int64_t offset, const std::byte* from,
                 int64_t bytes);
    void leave_findings(const Instruction& instruction, int64_t offset, const std::byte* origins,
                        int64_t bytes);
    bool is_all_there(const Access& access) const;
    std::vector<SpoiltRanges::Range> flaws_of(const Access& access, int64_t begin,
                                              int64_t end) const;

    // datapath_stale.cpp
    /// Before an instruction has its effect, and after it.
    void note_reads(const Instruction& instruction);
    void note_write(const Instruction& instruction);
    /// The same for a routine.
    void watch_reads(const Instruction& instruction, RoutineMemory& ub);
    void note_parts(std::span<const Routine::Part> parts);
    Fillings& fillings(Space space);
    void spoil_stale(Cause cause, const Instruction& instruction, const Access& access);

    // datapath_vector.cpp
    void run(const Instruction& instruction, const Elementwise& operation);
    void run(const Instruction& instruction, const Strided& strided);
    void trace_repeat(const Instruction& instruction, const Strided& strided, int64_t repeat);

    LocalMemory& memory(Space space) {
        LocalMemory& memory = memories_[static_cast<size_t>(space)];
        return memory ? memory : open(space);
    }
    LocalMemory& open(Space space);
    std::byte* data(const Access& access);
    bool reads_are_good(const Instruction& instruction);
    /// The origins of a local memory, spelt out where the access lies; null for an absent access.
    std::byte* origins(const Instruction& instruction, const Access& access);
    /// Calls `trace(origins of the target)` if need be, and otherwise marks the target good.
    template <class Trace>
    void track(const Instruction& instruction, bool good, Trace trace) {
        LocalMemory& target = memory(instruction.write.space);
        if (good) {
            target.make_good(instruction.write.at);
        } else {
            target.expose(instruction.write.at, kUnwritten);
            trace(target.origins());
            target.settle(instruction.write.at);
        }
    }
    /// The same for a part of a move, since padding is usually in few of its parts. `trace` also
    /// gets the origins of the source.
    template <class Trace>
    void track_part(const Instruction& instruction, const check::Footprint& to,
                    const check::Footprint& from, Trace trace) {
        LocalMemory& target = memory(instruction.write.space);
        LocalMemory& source = memory(instruction.reads[0].space);
        if (source.is_good(from)) {
            target.make_good(to);
        } else {
            target.expose(to, kUnwritten);
            source.expose(from, table_.of(Cause::kUnwritten, instruction, instruction.reads[0]));
            trace(target.origins(), source.origins());
            target.settle(to);
        }
    }

    Findings& findings_;
    Arena& arena_;
    const bool defers_;
    const bool follows_fillings_;
    OriginTable table_;
    VectorRegisters registers_;
    RoutineMemory::Scratch touched_;
    std::array<LocalMemory, kSpaces> memories_;
    std::array<Fillings, kSpaces> fillings_;
    std::vector<Fillings::Stale> stale_;
    std::vector<std::byte> scratch_;
};

}  // namespace sunfleck::ascend
