#include "blackhole/tensix/transfer_ledger.hpp"

#include <algorithm>

#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

using namespace device;

bool TransferLedger::settled(uint32_t flags, uint32_t tag) const {
    const NocCounters& noc = nocs[flags & kOnNoc1];
    const uint32_t reads = tag == kEveryTag ? noc.reads : noc.reads_by_tag[tag];
    return ((flags & kReadsLanded) == 0 || reads == 0) &&
           ((flags & (kWritesLeft | kWritesAcknowledged | kPostedWritesLeft)) == 0 ||
            noc.writes == 0) &&
           ((flags & kAtomicsAcknowledged) == 0 || noc.additions == 0);
}

Cycles TransferLedger::over_at(uint32_t flags, uint32_t tag) const {
    const NocCounters& noc = nocs[flags & kOnNoc1];
    return std::max({(flags & kReadsLanded) != 0 && tag == kEveryTag ? noc.reads_landed_at : 0,
                     (flags & (kWritesLeft | kPostedWritesLeft)) != 0 ? noc.writes_left_at : 0,
                     (flags & kWritesAcknowledged) != 0 ? noc.writes_acknowledged_at : 0,
                     (flags & kAtomicsAcknowledged) != 0 ? noc.additions_acknowledged_at : 0});
}

}  // namespace sunfleck::blackhole
