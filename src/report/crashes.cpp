// The words for a kernel's crash. The simulation only notes its kind, from a signal handler.
#include <fmt/format.h>

#include "base/assert.hpp"
#include "report/finding.hpp"

namespace sunfleck::report {

Finding finding_of(const sim::Fault& fault, unsigned core) {
    using Kind = sim::Fault::Kind;
    const auto found = [&](Rule rule, std::string message) {
        return Finding{.rule = rule,
                       .message = std::move(message),
                       .cores = {core},
                       .sites = {site_at(fault.cpu->name(), fault.backtrace)}};
    };
    switch (fault.kind) {
        case Kind::kException:
            return found("exception",
                         fault.what.empty() ? "the kernel threw an exception" : fault.what);
        case Kind::kZeroDivisor:
            return found("divide-by-zero",
                         "integer division by zero. RISC-V does not trap on it, so the card would "
                         "go on with a meaningless value; test the divisor first. Dividing the "
                         "lowest integer by -1 overflows, and ends here too");
        case Kind::kAbort:
            return found("abort", "the kernel called abort() or failed an assert()");
        case Kind::kTrap:
            return found("trap",
                         "the kernel ran into a trap, which compilers put where behaviour is "
                         "undefined: a null pointer, a division by zero, a missing return");
        case Kind::kStackOverflow:
            return found("stack-overflow",
                         fmt::format("stack overflow: the kernel used more than {} KiB of stack; "
                                     "look for endless recursion or a large local array",
                                     sim::Stack::kBytes >> 10));
        case Kind::kNullPointer:
            return found("null-pointer",
                         fmt::format("segmentation fault: null pointer dereference (address {:#x})",
                                     fault.address));
        case Kind::kBadAddress:
            return found(
                "bad-address",
                fmt::format("segmentation fault: address {:#x} {}", fault.address,
                            fault.explanation != nullptr ? fault.explanation
                                                         : "is not in any memory of this core"));
        case Kind::kMalformedAddress:
            return found("bad-address",
                         "segmentation fault: a pointer holds no address, or is not aligned for "
                         "its type");
        case Kind::kBadJump:
            return found("bad-address",
                         "a call through a null pointer, or one that points to no function; check "
                         "where it is set, and the indices of arrays on the stack");
        case Kind::kSpoiltReturn:
            return found("bad-address",
                         "a return address on the stack has been overwritten; check the indices "
                         "of this function's local arrays");
        default:
            SUNFLECK_ASSERT(fault.kind == Kind::kInternalError);
            return found("internal-error", fault.what);
    }
}

}  // namespace sunfleck::report
