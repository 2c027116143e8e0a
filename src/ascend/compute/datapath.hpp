// A core's memories, and what instructions do to them. It follows meaningless data from where it
// arises, and reports it when some is about to reach GM or the scalar unit.
//
// An instruction whose reads are all good only moves data. Any other also moves origins, in three
// steps that must keep their order: `expose` spells them out, they are moved, and `settle`
// summarises them again. Every origin above kUnwritten has its entry in `sources_`.
#pragma once

#include <array>
#include <vector>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascend/compute/local_memory.hpp"

namespace sunfleck::ascend {

class Datapath {
public:
    explicit Datapath(Findings& findings) : findings_(findings) {}

    void execute(const Instruction& instruction);

    /// The scalar unit's read of one element. The write is a Fill.
    uint64_t read_element(const Instruction& instruction);

private:
    enum class Cause : uint8_t { kUnwritten, kPastTheEnd, kPadding };
    struct Source {
        Cause cause;
        pipe_t pipe;
        Label label;
        Access access;
    };

    void run(const Instruction& instruction, const Fill& fill);
    void run(const Instruction& instruction, const CopyRows& copy);
    void run(const Instruction& instruction, const TransposeSquares& squares);
    void run(const Instruction& instruction, const LoadWindow& window);
    void run(const Instruction& instruction, const Multiply& multiply);
    void run(const Instruction& instruction, const StoreSums& store);
    void run(const Instruction& instruction, const Elementwise& operation);
    void run(const Instruction& instruction, const Strided& strided);

    void load_doubtful_rows(const Instruction& instruction, const CopyRows& copy);
    void store_rows(const Instruction& instruction, const CopyRows& copy);
    void trace_repeat(const Instruction& instruction, const Strided& strided, int64_t repeat);
    void trace_product(const Instruction& instruction, const Multiply& multiply);
    /// Writes or adds one run of the instruction's target.
    void store(const Instruction& instruction, int64_t offset, const std::byte* from,
               int64_t bytes);

    LocalMemory& memory(Space space);
    std::byte* data(const Access& access);
    /// The data at the start of an access; null for an absent one.
    std::byte* start(const Access& access);
    bool reads_are_good(const Instruction& instruction);
    /// The origins of a local memory, spelt out where the access lies; null for an absent access.
    std::byte* origins(const Instruction& instruction, const Access& access);
    /// Calls `trace(origins of the target)` if need be, and otherwise marks the target good.
    template <class Trace>
    void track(const Instruction& instruction, bool good, Trace trace);

    Origin origin_of(Cause cause, const Instruction& instruction, const Access& access);
    void expect_good(const Instruction& instruction, const std::byte* origins, int64_t bytes);
    void report_use(const Instruction& instruction, const Source& source);

    Findings& findings_;
    std::array<LocalMemory, kSpaces> memories_;
    std::vector<Source> sources_;  // by origin, from the first after kUnwritten
    std::vector<std::byte> scratch_;
};

}  // namespace sunfleck::ascend
