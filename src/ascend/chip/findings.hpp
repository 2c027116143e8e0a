// How a core reports a broken rule, and the parts that its findings are written from.
//
// A core runs on a worker, and the run's sink belongs to the host's thread. So each core keeps its
// findings until the round ends, and the card hands them over in the order of the cores.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ascend/chip/hardware.hpp"
#include "report/finding.hpp"

namespace sunfleck::ascend {

/// "<actor> <action> (<instruction>) at <line>"
report::Site site_of(const std::string& actor, const std::string& action, const Label& label);

/// "<instruction>: <why>", at its line.
report::Finding refusal_of(const Label& label, report::Rule rule, std::string_view why);

/// An access that leaves its tensor. `start` is the address that the call was given for it.
struct Overrun {
    Space space;
    check::Footprint at;
    bool writes;
    Extent tensor;
    int64_t start;
};
report::Finding finding_of(const Label& label, const Overrun& overrun);

class Findings {
public:
    /// Thrown after an error, to leave the machine's own frames. `Core` catches it and parks the
    /// kernel for good, so it never passes through a kernel's frames.
    struct Unwind {};

    /// With `goes_on`, an error ends the kernel only if no run can go on after its rule.
    Findings(const report::Severities& severities, uint32_t core, bool goes_on = false)
        : severities_(severities), block_(core / kCoresPerBlock), goes_on_(goes_on) {}

    /// The number by which findings name the core: that of the block which it runs, or ran last.
    uint32_t block() const { return block_; }
    void set_block(uint32_t block) { block_ = block; }

    /// If not, a finding need not be written.
    bool wants(report::Rule rule) const { return severities_.of(rule) != report::Severity::kOff; }

    /// From inside an instruction. Returns only if the rule's severity lets the kernel go on.
    void raise(report::Finding finding);
    /// For a mild case of a rule: see Sink::add_mild. Only these are kept with kWarning.
    void raise_mild(report::Finding finding);
    /// The same for a rule that cannot be lowered.
    [[noreturn]] void fail(report::Finding finding);
    /// From between rounds, when there is no instruction to leave.
    void keep(report::Finding finding);

    /// With the calls that led to the instruction which raised each.
    std::vector<report::Finding> take();

private:
    const report::Severities& severities_;
    uint32_t block_;
    const bool goes_on_;
    std::vector<report::Finding> kept_;
    /// For each: the stack on which it was found.
    std::vector<sim::Backtrace> backtraces_;
};

}  // namespace sunfleck::ascend
