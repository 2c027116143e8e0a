// Ports: one core writes pages into a slot of another's buffer, then counts them in. A reduce is a
// schedule of such steps.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"
#include "komorebi/device/km_group.hpp"
#include "komorebi/device/km_worker.hpp"

namespace km {

/// Those who wait behind a port wait this many times longer, so that the port gives up first.
constexpr uint32_t kBehindPort = 2;

/// The L1 address of a slot, which is the same on every core.
FORCE_INLINE uint32_t slot_addr(const Arrival& arrival, uint32_t slot) {
    const detail::BufferShape shape = detail::common().buffer_shape(arrival.cb);
    return shape.base + slot_page(arrival, slot) * shape.page_bytes;
}

namespace detail {

/// The second step of a reduce over islands, in which each part's sum goes to the first part.
struct FarStep {
    static constexpr uint32_t kPort = KM_PORTS - 1;

    FarStep(const Arrival& arrival, const Group& group, uint32_t form) : leaders(group.leaders()) {
        const uint32_t first_size = group.count_below(first_rank(island_of(group.base) + 1));
        const uint32_t taken = reduce_slots({group.base, group.stride, first_size, 0}, form);
        reuses_slots = taken + leaders.size - 1 > arrival_slots(arrival);
        first_slot = reuses_slots ? 0 : taken;
    }

    Group leaders;
    /// There is no room beside the first step's slots, so the senders wait for a credit.
    bool reuses_slots;
    uint32_t first_slot;
};

inline bool spans_islands(const Group& group) {
    return islands() > 1 && group.size != 0 &&
           island_of(group.base) != island_of(core_of(group, group.size - 1));
}

}  // namespace detail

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

inline bool is_rank(const Core& core, uint32_t rank) {
    return rank < core.args().cores ||
           refuse(core, kGaveBadItem, kWhereEmit,
                  {"core {} does not exist; the grid has {}", rank, core.args().cores});
}

/// A link keeps a sender's packets in order, so there the count follows the data at once.
FORCE_INLINE void write_and_count(uint32_t source, uint32_t rank, uint32_t target, uint32_t bytes,
                                  uint32_t port) {
    noc_async_write(source, rank_address(rank, target), bytes);
    if (!crosses(rank)) {
        noc_async_write_barrier();
    }
    noc_semaphore_inc(rank_address(rank, port_address(port)), 1);
    crosses(rank) ? noc_async_full_barrier() : noc_async_atomic_barrier();
}

/// Waits for leave to send, and takes it.
FORCE_INLINE bool take_credit(const Core& writer, uint32_t credit, uint32_t receiver) {
    const WaitLabel label{"the reader of core {} to begin the next turn of the reduce", receiver};
    if (!writer.survived(
            common()
                .await_change(credit, 0, writer.wait_cycles(kBehindPort), placed(label, kWhereEmit))
                .end,
            kWhereEmit)) {
        return false;
    }
    common().store_word(credit, 0);
    return true;
}

FORCE_INLINE bool await_free(const Core& reader, const Arrival& arrival) {
    return reader.survived(common().reserve_back(arrival.cb, arrival.pages, reader.wait_cycles()),
                           kWherePort);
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
            if (!is_free && !await_free(reader, arrival)) {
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
    SlotWrite write{};
    if (!is_rank(writer, to) || !is_port(writer, port, kWhereEmit) ||
        !prepare_write(writer, arrival, cb, pages, slot, write)) {
        return false;
    }
    write_and_count(write.source, to, write.target, write.bytes, port);
    cb_pop_front(cb, pages);
    return true;
}

/// `emit`, for a rank that must be on a given island.
struct ToIsland {
    uint32_t holder;

    bool put(const Core& writer, const km_command_t& command, const Arrival& arrival, uint32_t cb,
             uint32_t pages, uint32_t rank, uint32_t port, uint32_t slot) const {
        return island_of(rank) == holder
                   ? emit(writer, command, arrival, cb, pages, rank, port, slot)
                   : detail::refuse(writer, kGaveBadItem, kWhereEmit,
                                    {"rank {} is not on island {}", rank, holder});
    }
};

constexpr ToIsland to_island(uint32_t holder) { return {holder}; }

/// Writes into the L1 of a rank on any island, and then adds 1 to its `port`.
/// Returns once that has landed.
inline bool write_l1(const Core& core, const km_command_t& /*command*/, uint32_t rank, uint32_t to,
                     const volatile void* from, uint32_t bytes, int port) {
    using namespace detail;
    if (!is_rank(core, rank) || (port >= 0 && !is_port(core, port, kWhereEmit))) {
        return false;
    }
    if (sunfleck::device::local_address(from) >= sunfleck::device::kL1Bytes) {
        // The NoC cannot read a stack or a global, so the words go inside its requests.
        for (uint32_t offset = 0; offset < bytes; offset += 4) {
            noc_inline_dw_write(rank_address(rank, to + offset),
                                static_cast<const volatile uint32_t*>(from)[offset / 4]);
        }
        noc_async_write_barrier();
        if (port >= 0) {
            noc_semaphore_inc(rank_address(rank, port_address(port)), 1);
            noc_async_atomic_barrier();
        }
    } else if (port >= 0) {
        write_and_count(sunfleck::device::local_address(from), rank, to, bytes, port);
    } else {
        noc_async_write(sunfleck::device::local_address(from), rank_address(rank, to), bytes);
        noc_async_write_barrier();
    }
    return true;
}

/// Waits for `wanted` parts on `port`, and zeroes its count.
FORCE_INLINE bool port_wait(const Core& reader, const km_command_t& /*command*/, uint32_t port,
                            uint32_t wanted) {
    using namespace detail;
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
    return true;
}

/// Waits for `wanted` parts on `port`, zeroes its count, and pushes the whole arrival buffer.
inline bool arrive(const Core& reader, const km_command_t& command, const Arrival& arrival,
                   uint32_t port, uint32_t wanted) {
    using namespace detail;
    expect_exclusive(command);
    if (!port_wait(reader, command, port, wanted) || !await_free(reader, arrival)) {
        return false;
    }
    cb_push_back(arrival.cb, arrival.pages);
    return true;
}

/// The reader's part of a reduce of this island's part of the group: `arrive` on each port where
/// this rank expects parts.
inline bool reduce_arrive_call(const Core& reader, const km_command_t& command,
                               const Arrival& arrival, const Group& whole, uint32_t form,
                               Local /*local*/) {
    using namespace detail;
    const Group group = islands() > 1 ? whole.local() : whole;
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

/// The same for the whole group. Each island's part is reduced first, and then crosses once.
inline bool reduce_arrive_call(const Core& reader, const km_command_t& command,
                               const Arrival& arrival, const Group& group, uint32_t form) {
    using namespace detail;
    const bool is_later =
        spans_islands(group) && is_later_turn(talk().far_arrivals, command, group);
    if (!reduce_arrive_call(reader, command, arrival, group, form, local)) {
        return false;
    }
    if (!spans_islands(group) || group.rank != 0) {
        return true;
    }
    const FarStep far(arrival, group, form);
    if (far.reuses_slots || is_later) {
        if (!await_free(reader, arrival)) {
            return false;
        }
        for (uint32_t part = 1; part < far.leaders.size; ++part) {
            noc_semaphore_inc<true>(rank_address(group.leader(part), SUNFLECK_KM_TALK(far_credit)),
                                    1);
        }
    }
    return arrive(reader, command, arrival, FarStep::kPort, far.leaders.size - 1);
}

/// The writer's part: sends this rank's sum from `cb`. The part's first core sends nothing. From
/// the second turn on one group in one command, it first waits until the receiver has room.
inline bool reduce_emit_call(const Core& writer, const km_command_t& command,
                             const Arrival& arrival, const Group& whole, uint32_t form, uint32_t cb,
                             uint32_t pages, Local /*local*/) {
    using namespace detail;
    const Group group = islands() > 1 ? whole.local() : whole;
    if (!is_form(writer, form, kWhereEmit)) {
        return false;
    }
    const ReduceStep step = reduce_send(group, form);
    const bool needs_credit = is_later_turn(talk().emissions, command, group);
    if (step.root) {
        return true;
    }
    return (!needs_credit || take_credit(writer, credit_address(form, step.port), step.to)) &&
           emit(writer, command, arrival, cb, pages, step.to, step.port, step.slot);
}

/// The same for the whole group, of which only rank 0 sends nothing.
inline bool reduce_emit_call(const Core& writer, const km_command_t& command,
                             const Arrival& arrival, const Group& group, uint32_t form, uint32_t cb,
                             uint32_t pages) {
    using namespace detail;
    const bool is_later =
        spans_islands(group) && is_later_turn(talk().far_emissions, command, group);
    if (!reduce_emit_call(writer, command, arrival, group, form, cb, pages, local)) {
        return false;
    }
    if (!spans_islands(group) || group.rank == 0 || group.local().rank != 0) {
        return true;
    }
    const FarStep far(arrival, group, form);
    return (!(far.reuses_slots || is_later) ||
            take_credit(writer, SUNFLECK_KM_TALK(far_credit), group.base)) &&
           emit(writer, command, arrival, cb, pages, group.base, FarStep::kPort,
                far.first_slot + far.leaders.rank - 1);
}

// Programs take these two functions' addresses, which overloads would not have. So the names are
// the forms without km::local, and only a call reaches the others.
inline constexpr bool (&reduce_arrive)(const Core&, const km_command_t&, const Arrival&,
                                       const Group&, uint32_t) = reduce_arrive_call;
inline constexpr bool (&reduce_emit)(const Core&, const km_command_t&, const Arrival&, const Group&,
                                     uint32_t, uint32_t, uint32_t) = reduce_emit_call;
#define reduce_arrive(...) reduce_arrive_call(__VA_ARGS__)
#define reduce_emit(...) reduce_emit_call(__VA_ARGS__)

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
bool reduce(const Compute& compute, const Arrival& arrival, const Group& whole, uint32_t form,
            Local /*local*/, Combine&& combine) {
    const Group group = islands() > 1 ? whole.local() : whole;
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

/// The same for the whole group: on rank 0, the other islands' sums follow.
template <class Combine>
bool reduce(const Compute& compute, const Arrival& arrival, const Group& group, uint32_t form,
            Combine&& combine) {
    if (!reduce(compute, arrival, group, form, local, combine)) {
        return false;
    }
    if (!detail::spans_islands(group) || group.rank != 0) {
        return true;
    }
    const detail::FarStep far(arrival, group, form);
    if (!take(compute, arrival)) {
        return false;
    }
    for (uint32_t part = 1; part < far.leaders.size; ++part) {
        combine(far.first_slot + part - 1);
    }
    untake(arrival);
    return true;
}

#endif

}  // namespace km
