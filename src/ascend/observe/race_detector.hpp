// Two accesses race if they overlap, one writes, and neither happens before the other. No time
// enters into that, so a race is found however a run happens to fall out.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// Among the pipes of one core, in its own memories.
class LocalRaces {
public:
    /// `clock` is what the instruction knows as it starts. Throws Stop.
    void check(const Instruction& instruction, uint32_t step, const PipeClock& clock);

private:
    using Log = check::AccessLog<Label>;
    struct Logs {
        std::array<std::array<Log, kPipes>, 2> by_writing;
        std::array<uint8_t, 2> pipes{};  // a bit for each log in use
    };

    void check(const Instruction& instruction, const Access& access, bool writes,
               const PipeClock& clock) const;

    std::array<Logs, kSpaces> spaces_;
};

struct GlobalAccess {
    enum class Use : uint8_t { kRead, kWrite, kAdd };

    const Allocation* allocation;
    check::Footprint at;
    Label label;
    uint32_t step;
    uint8_t core;
    uint8_t pipe;
    Use use;
};

/// Among all pipes of all cores, in GM.
class GlobalRaces {
public:
    using Follows = std::function<bool(const GlobalAccess& earlier)>;

    explicit GlobalRaces(const GlobalMemory& memory) : memory_(memory), histories_(memory.size()) {}

    /// Accesses must come in an order that they could have happened in.
    std::optional<check::Finding> check(const GlobalAccess& access, const Follows& follows);

private:
    /// An allocation is cut into ranges once it is written; until then its reads are only listed.
    struct History {
        std::vector<GlobalAccess> accesses;
        int64_t range_bytes = 0;
        std::vector<std::array<std::vector<uint32_t>, 2>> ranges;  // indices of reads, of writes
    };

    static void enter(History& history, uint32_t index);

    const GlobalMemory& memory_;
    std::vector<History> histories_;
};

/// "MTE2", or "MTE2 of vector core 1".
std::string pipe_name(uint32_t core, size_t pipe);

}  // namespace sunfleck::ascend
