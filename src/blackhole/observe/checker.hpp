// Finds races by happens-before, among CPUs, cores and transfers in flight.
//
// The card calls this at each access and each hand-over, on one thread. A transfer's accesses are
// noted when it is issued, and stay unordered with everything until a barrier covers them or a
// signal follows them on the same route. So a finding does not depend on how fast it was.
#pragma once

#include <memory>
#include <vector>

#include "blackhole/noc/transfer.hpp"
#include "jit/probes.hpp"
#include "report/finding.hpp"

namespace sunfleck::blackhole {

class Card;
class Processor;

struct CheckOptions {
    /// If not 0, it seeds delays of CPUs and transfers, within what the card may do.
    uint32_t schedule = 0;
    /// Fills memory that was never written with junk when it is read, to see if that matters.
    bool poison = false;
};

class Checker {
public:
    static std::unique_ptr<Checker> create(Card& card, const CheckOptions& options);
    virtual ~Checker() = default;

    /// What probed kernels call.
    static jit::ProbeHook probe_hook();

    // From the host.

    /// Forgets the last program's accesses: everything after this follows them.
    virtual void reset() = 0;
    /// Says whether the tensor at `address` is as it was allocated.
    virtual void set_blank(uint32_t address, bool blank) = 0;
    virtual bool has_findings() const = 0;
    /// The new ones. The kernels must still be loaded.
    virtual std::vector<check::Finding> take_findings() = 0;
    /// The cycles by which the schedule holds up a CPU at this point.
    virtual Cycles delay() = 0;

    // From a CPU, after the call has taken effect.

    /// The CPU has got `pages` pages at the back (a reserve) or at the front (a wait).
    virtual void got_pages(Processor& cpu, uint32_t id, bool back, uint32_t pages) = 0;
    /// A push at the back, or a pop.
    virtual void gave_pages(Processor& cpu, uint32_t id, bool back) = 0;
    virtual void stored_word(Processor& cpu, uint32_t address) = 0;
    virtual void saw_word(Processor& cpu, uint32_t address) = 0;
    virtual void sent_mail(Processor& cpu, uint32_t slot) = 0;
    virtual void got_mail(Processor& cpu, uint32_t slot) = 0;
    /// Math has committed this section of Dst, or pack has got it.
    virtual void passed_dst(Processor& cpu, uint32_t section) = 0;
    virtual void passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) = 0;

    // Before it takes effect.

    /// The unpacker reads these bytes of L1, or the packer writes them.
    virtual void unit_access(Processor& cpu, uint32_t address, uint32_t bytes) = 0;
    /// May make the request later.
    virtual void issue(Processor& cpu, Request& request) = 0;
    virtual void land(unsigned core, const Delivery& delivery) = 0;
};

}  // namespace sunfleck::blackhole
