// Ports: one core writes pages into a slot of another's buffer, then counts them in. A reduce is a
// schedule of such steps.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"
#include "komorebi/device/km_group.hpp"

namespace km {

/// Those who wait behind a port wait this many times longer, so that the port gives up first.
constexpr uint32_t kBehindPort = 2;

#ifndef COMPILE_FOR_TRISC

namespace detail {

constexpr uint32_t port_address(uint32_t port) {
    return SUNFLECK_KM_TALK(ports) + port * sizeof(Port);
}

constexpr uint32_t credit_address(uint32_t form, uint32_t port) {
    return SUNFLECK_KM_TALK(credits) + 4 * (form == kReduceOwner ? KM_PORTS - 1 : port);
}

inline bool is_port(const Core& core, uint32_t port, uint32_t where) {
    return port < KM_PORTS || refuse(core, kGaveBadItem, where,
                                     {"port {} does not exist; a core has {}", port, KM_PORTS});
}

inline bool is_form(const Core& core, uint32_t form, uint32_t where) {
    return form <= kReduceTree ||
           refuse(core, kGaveBadItem, where, {"form {} is not kReduceOwner or kReduceTree", form});
}

/// A write from the front of a buffer into a slot, which has the same address on every core.
struct SlotWrite {
    uint32_t source;
    uint32_t target;
    uint32_t bytes;
};

/// Waits for `pages` at the front of `cb`, having checked that they fit the slot.
inline bool prepare_write(const Core& writer, const Arrival& arrival, uint32_t cb, uint32_t pages,
                          uint32_t slot, SlotWrite& write) {
    const BufferShape shape = common().buffer_shape(arrival.cb);
    const uint32_t slot_bytes = arrival.per * shape.page_bytes;
    write.target = shape.base + slot * slot_bytes;
    write.bytes = pages * common().buffer_shape(cb).page_bytes;
    if (arrival.pages > shape.pages) {
        return refuse(
            writer, kGaveBadItem, kWhereEmit,
            {"the arrival names {} pages, but its buffer has {}", arrival.pages, shape.pages});
    }
    if (slot >= arrival_slots(arrival)) {
        return refuse(writer, kGaveBadItem, kWhereEmit,
                      {"slot {} does not exist; the arrival has {}", slot, arrival_slots(arrival)});
    }
    if (write.bytes > slot_bytes) {
        return refuse(writer, kGaveBadItem, kWhereEmit,
                      {"a part of {} bytes does not fit a slot of {}", write.bytes, slot_bytes});
    }
    if (!writer.survived(common().wait_front(cb, pages, writer.wait_cycles(kBehindPort)),
                         kWhereEmit)) {
        return false;
    }
    write.source = get_read_ptr(cb);
    return true;
}

/// Notes a turn, and tells whether this kernel has reduced on `group` in this command before.
inline bool is_later_turn(LastReduce& last, const km_command_t& command, const Group& group) {
    const uint32_t key = group.base | group.stride << 10 | group.size << 20;
    const bool later = last.sequence == command.sequence && last.group == key;
    last = {command.sequence, key};
    return later;
}

/// Lets this rank's senders write again, once compute has finished with their last parts.
inline bool grant_credits(const Core& reader, const Arrival& arrival, const Group& group,
                          uint32_t form) {
    bool is_free = false;
    for (uint32_t port = 0; port < kTreeRounds; ++port) {
        for (uint32_t part = 0; part < reduce_wants(group, form, port); ++part) {
            if (!is_free && !reader.survived(common().reserve_back(arrival.cb, arrival.pages,
                                                                   reader.wait_cycles()),
                                             kWherePort)) {
                return false;
            }
            is_free = true;
            const uint32_t sender = core_of(group, group.rank + (1U << port) + part);
            noc_semaphore_inc<true>(reader.core_noc(sender, credit_address(form, port)), 1);
        }
    }
    return true;
}

}  // namespace detail

/// Sends `pages` from the front of `cb` to `slot` of core `to`, adds 1 to that core's `port` once
/// they have landed, and pops them. Nothing holds it back if the slot is still in use.
inline bool emit(const Core& writer, const km_command_t& command, const Arrival& arrival,
                 uint32_t cb, uint32_t pages, uint32_t to, uint32_t port, uint32_t slot) {
    using namespace detail;
    expect_exclusive(command);
    if (to >= writer.args().cores) {
        return refuse(writer, kGaveBadItem, kWhereEmit,
                      {"core {} does not exist; the grid has {}", to, writer.args().cores});
    }
    SlotWrite write{};
    if (!is_port(writer, port, kWhereEmit) ||
        !prepare_write(writer, arrival, cb, pages, slot, write)) {
        return false;
    }
    noc_async_write(write.source, writer.core_noc(to, write.target), write.bytes);
    noc_async_write_barrier();
    noc_semaphore_inc(writer.core_noc(to, port_address(port)), 1);
    noc_async_atomic_barrier();
    cb_pop_front(cb, pages);
    return true;
}

/// Waits for `wanted` parts on `port`, zeroes its count, and pushes the whole arrival buffer.
inline bool arrive(const Core& reader, const km_command_t& command, const Arrival& arrival,
                   uint32_t port, uint32_t wanted) {
    using namespace detail;
    expect_exclusive(command);
    if (!is_port(reader, port, kWherePort)) {
        return false;
    }
    talk().ports[port].want = wanted;
    if (!reader.await_count(port_address(port), wanted, kWherePort,
                            {"the count of port {} to reach {}", port, wanted})) {
        return false;
    }
    talk().ports[port].want = 0;
    common().store_word(port_address(port), 0);
    if (!reader.survived(common().reserve_back(arrival.cb, arrival.pages, reader.wait_cycles()),
                         kWherePort)) {
        return false;
    }
    cb_push_back(arrival.cb, arrival.pages);
    return true;
}

/// The reader's part of a reduce: `arrive` on each port where this rank expects parts.
inline bool reduce_arrive(const Core& reader, const km_command_t& command, const Arrival& arrival,
                          const Group& group, uint32_t form) {
    using namespace detail;
    if (!is_form(reader, form, kWherePort)) {
        return false;
    }
    if (arrival_slots(arrival) < reduce_slots(group, form)) {
        return refuse(reader, kGaveBadItem, kWherePort,
                      {"this reduce needs {} slots, but the arrival has {}",
                       reduce_slots(group, form), arrival_slots(arrival)});
    }
    if (is_later_turn(talk().arrivals, command, group) &&
        !grant_credits(reader, arrival, group, form)) {
        return false;
    }
    for (uint32_t port = 0; port < kTreeRounds; ++port) {
        const uint32_t wanted = reduce_wants(group, form, port);
        if (wanted != 0 && !arrive(reader, command, arrival, port, wanted)) {
            return false;
        }
    }
    return true;
}

/// The writer's part: sends this rank's sum from `cb`. Rank 0 sends nothing. From the second turn
/// on one group in one command, it first waits until the receiver has room.
inline bool reduce_emit(const Core& writer, const km_command_t& command, const Arrival& arrival,
                        const Group& group, uint32_t form, uint32_t cb, uint32_t pages) {
    using namespace detail;
    if (!is_form(writer, form, kWhereEmit)) {
        return false;
    }
    const ReduceStep step = reduce_send(group, form);
    const bool needs_credit = is_later_turn(talk().emissions, command, group);
    if (step.root) {
        return true;
    }
    if (needs_credit) {
        const uint32_t credit = credit_address(form, step.port);
        const WaitLabel label{"the reader of core {} to begin the next turn of the reduce",
                              step.to};
        if (!writer.survived(
                common().await_change(credit, 0, writer.wait_cycles(kBehindPort), label).end,
                kWhereEmit)) {
            return false;
        }
        common().store_word(credit, 0);
    }
    return emit(writer, command, arrival, cb, pages, step.to, step.port, step.slot);
}

/// On rank 0: waits for the result at the front of `cb`. The caller pops it.
FORCE_INLINE bool reduce_result(const Core& writer, uint32_t cb, uint32_t pages) {
    return writer.wait_front(cb, pages, kBehindPort);
}

#else

/// Waits for the whole arrival buffer. A slot's first page is then at `slot_page`.
FORCE_INLINE bool take(const Compute& compute, const Arrival& arrival) {
    return compute.wait_front(arrival.cb, arrival.pages, kBehindPort);
}

FORCE_INLINE void untake(const Arrival& arrival) { cb_pop_front(arrival.cb, arrival.pages); }

/// Compute's part of a reduce: calls `combine(slot)` for each part that this rank receives, in the
/// order of the senders' ranks, whatever the order of arrival.
template <class Combine>
bool reduce(const Compute& compute, const Arrival& arrival, const Group& group, uint32_t form,
            Combine&& combine) {
    for (uint32_t port = 0; port < kTreeRounds; ++port) {
        const uint32_t parts = reduce_wants(group, form, port);
        if (parts == 0) {
            continue;
        }
        if (!take(compute, arrival)) {
            return false;
        }
        for (uint32_t part = 0; part < parts; ++part) {
            combine(port + part);
        }
        untake(arrival);
    }
    return true;
}

#endif

}  // namespace km
