// What each Origin of a core stands for, and the finding for when such data is used.
#pragma once

#include <memory>
#include <vector>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascend/compute/local_memory.hpp"

namespace sunfleck::ascend {

/// Why data is meaningless.
enum class Cause : uint8_t {
    kUnwritten,
    kGap,  ///< the same, for a few bytes of GM between written ones
    kPadding,
    kPastTheEnd,  ///< of an allocation
    kOverhang,    ///< see Access
    kLeftOver,    ///< The instruction refilled only part of what held it.
    kSkipped,     ///< The instruction reads it together with newer data.
};

class OriginTable {
public:
    using SharedFinding = std::shared_ptr<const report::Finding>;

    explicit OriginTable(Findings& findings) : findings_(findings) {}

    /// There is one for each line of the kernel and memory. Beyond 254 of those, the last is
    /// shared. `filled_by` is the call that put stale data there.
    Origin of(Cause cause, const Instruction& instruction, const Access& access,
              const Label& filled_by = {});
    /// For data that comes back from GM, where it was left with this finding.
    Origin of(const SharedFinding& stored);

    /// Reports each origin among those that `instruction` stores to GM or hands to the kernel.
    void expect_good(const Instruction& instruction, const std::byte* origins, int64_t bytes);
    /// The finding to leave in GM instead.
    const SharedFinding& deferred(const Instruction& instruction, Origin origin);

private:
    static constexpr Origin kFirst = kUnwritten + 1;

    struct Source {
        Cause cause = Cause::kUnwritten;
        pipe_t pipe = PIPE_S;
        Label label{};
        Access access{};
        Label filled_by{};
        /// If so, only `deferred` says anything.
        bool is_from_gm = false;
        /// What was last left in GM for it, and by which line.
        SharedFinding deferred{};
        Label stored_by{};
    };

    Origin add(std::vector<Source>::const_iterator same, const Source& source);
    static report::Finding finding_of_use(const Instruction& instruction, const Source& source);

    Findings& findings_;
    std::vector<Source> sources_;  // by origin, from kFirst
};

}  // namespace sunfleck::ascend
