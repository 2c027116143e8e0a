// All-reduce: a reduce, after which rank 0 sends the sum to slot 0 of every other rank.
#pragma once

#include "komorebi/device/km_port.hpp"

namespace km {

#ifndef COMPILE_FOR_TRISC

/// `reduce_arrive`; then, on every rank but 0, hands the sum to compute.
inline bool all_reduce_arrive(const Core& reader, const km_command_t& command,
                              const Arrival& arrival, const Group& group, uint32_t form) {
    return reduce_arrive(reader, command, arrival, group, form) &&
           (group.rank == 0 || arrive(reader, command, arrival, 0, 1));
}

/// `reduce_emit`; then rank 0 sends the sum out. It stays at the front of rank 0's `cb`, for the
/// caller to use and pop.
inline bool all_reduce_emit(const Core& writer, const km_command_t& command, const Arrival& arrival,
                            const Group& group, uint32_t form, uint32_t cb, uint32_t pages) {
    using namespace detail;
    if (!reduce_emit(writer, command, arrival, group, form, cb, pages)) {
        return false;
    }
    if (group.rank != 0) {
        return true;
    }
    if (group.size == 1) {
        return reduce_result(writer, cb, pages);
    }
    SlotWrite write{};
    if (!prepare_write(writer, arrival, cb, pages, 0, write)) {
        return false;
    }
    for (uint32_t rank = 1; rank < group.size; ++rank) {
        noc_async_write(write.source, rank_address(core_of(group, rank), write.target),
                        write.bytes);
    }
    noc_async_write_barrier();
    for (uint32_t rank = 1; rank < group.size; ++rank) {
        noc_semaphore_inc(rank_address(core_of(group, rank), port_address(0)), 1);
    }
    noc_async_atomic_barrier();
    return true;
}

#else

/// On every rank but 0: waits for the sum, and calls `use()` while it is in slot 0.
template <class Use>
bool all_reduce_take(const Compute& compute, const Arrival& arrival, const Group& group,
                     Use&& use) {
    if (group.rank == 0) {
        return true;
    }
    if (!take(compute, arrival)) {
        return false;
    }
    use();
    untake(arrival);
    return true;
}

#endif

}  // namespace km
