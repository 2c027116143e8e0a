// A core's memories, and what instructions do to them. It follows meaningless data from where it
// arises, and throws Stop when some is about to reach GM or the scalar unit.
#pragma once

#include <array>
#include <vector>

#include "ascend/chip/instruction.hpp"
#include "ascend/compute/local_memory.hpp"

namespace sunfleck::ascend {

class Datapath {
public:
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

    void load_doubtful_rows(const Instruction& instruction, const CopyRows& copy);
    void store_rows(const Instruction& instruction, const CopyRows& copy);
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
    void expect_good(const Instruction& instruction, const std::byte* origins, int64_t bytes) const;

    std::array<LocalMemory, kSpaces> memories_;
    std::vector<Source> sources_;  // by origin, from the first after kUnwritten
    std::vector<std::byte> scratch_;
};

}  // namespace sunfleck::ascend
