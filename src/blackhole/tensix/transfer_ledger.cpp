#include "blackhole/tensix/transfer_ledger.hpp"

#include <algorithm>

#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

using namespace device;

void NocCounters::take_times_of(const NocCounters& other) {
    for (const auto time :
         {&NocCounters::reads_landed_at, &NocCounters::writes_left_at,
          &NocCounters::writes_acknowledged_at, &NocCounters::additions_acknowledged_at}) {
        this->*time = std::max(this->*time, other.*time);
    }
}

bool NocCounters::settled(uint32_t flags, uint32_t tag) const {
    const uint32_t awaited = tag == kEveryTag ? reads : reads_by_tag[tag];
    return ((flags & kReadsLanded) == 0 || awaited == 0) &&
           ((flags & (kWritesLeft | kWritesAcknowledged | kPostedWritesLeft)) == 0 ||
            writes == 0) &&
           ((flags & kAtomicsAcknowledged) == 0 || additions == 0);
}

Cycles NocCounters::over_at(uint32_t flags, uint32_t tag) const {
    return std::max({(flags & kReadsLanded) != 0 && tag == kEveryTag ? reads_landed_at : 0,
                     (flags & (kWritesLeft | kPostedWritesLeft)) != 0 ? writes_left_at : 0,
                     (flags & kWritesAcknowledged) != 0 ? writes_acknowledged_at : 0,
                     (flags & kAtomicsAcknowledged) != 0 ? additions_acknowledged_at : 0});
}

const char* fix_for_unfenced(const UnfencedRanges::Range& transfer, bool reads) {
    if ((transfer.missed_flags &
         (reads ? kReadsLanded : flushes_of(transfer.is_posted, kEveryTag))) != 0) {
        return (transfer.missed_flags & kOnNoc1) != transfer.noc
                   ? "give that barrier the NoC of the transfer"
                   : "give that barrier the id of the transfer";
    }
    return reads ? "call noc_async_read_barrier() first"
           : transfer.is_posted
               ? "call noc_async_posted_writes_flushed() first: the other barriers do not count "
                 "posted writes"
               : "call noc_async_writes_flushed() or noc_async_write_barrier() first";
}

}  // namespace sunfleck::blackhole
