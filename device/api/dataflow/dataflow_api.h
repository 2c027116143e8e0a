// The data-movement API. `traced` is for the card's profiler of NoC events, which is off.
#pragma once

#ifdef COMPILE_FOR_TRISC
#error "api/dataflow/dataflow_api.h is for readers and writers: a compute kernel cannot use the NoC"
#endif

#include "api/dataflow/noc_address.h"
#include "api/dataflow/semaphores.h"
#include "api/tensor/tensor_accessor.h"

FORCE_INLINE uint32_t get_write_ptr(uint32_t cb) {
    return sunfleck::device::common().write_pointer(cb);
}
FORCE_INLINE uint32_t get_read_ptr(uint32_t cb) {
    return sunfleck::device::common().read_pointer(cb);
}
FORCE_INLINE bool cb_pages_reservable_at_back(uint32_t cb, uint32_t pages) {
    return sunfleck::device::common().can_reserve(cb, pages);
}
FORCE_INLINE bool cb_pages_available_at_front(uint32_t cb, uint32_t pages) {
    return sunfleck::device::common().is_available(cb, pages);
}

/// The NoC's command buffers.
constexpr uint32_t write_cmd_buf = 0, read_cmd_buf = 1, write_reg_cmd_buf = 2, write_at_cmd_buf = 3;

namespace sunfleck::device {

FORCE_INLINE void require_usual(uint32_t command_buffer, uint32_t usual) {
    if (command_buffer != usual) {
        fail("not-modelled", {"Sunfleck models this call only in command buffer {}", usual});
    }
}

template <uint32_t kMostBytes>
constexpr uint32_t kPacketFlag = kMostBytes <= NOC_MAX_BURST_SIZE ? kOnePacket : 0U;

template <bool kCounted>
FORCE_INLINE void read_packet_with_state(uint32_t source, uint32_t local, uint32_t flags) {
    dataflow().with_state(source, local, kBytesOfState, flags | kOnePacket);
    if constexpr (!kCounted) {
        dataflow().count_reads(-1, flags);
    }
}

}  // namespace sunfleck::device

// Reads

template <uint32_t max_bytes = NOC_MAX_BURST_SIZE + 1, bool traced = true>
FORCE_INLINE void noc_async_read(uint64_t source, uint32_t local, uint32_t bytes,
                                 uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().read(source, local, bytes, noc | channel(vc) | kPacketFlag<max_bytes>);
}
template <bool traced = true>
FORCE_INLINE void noc_async_read_one_packet(uint64_t source, uint32_t local, uint32_t bytes,
                                            uint8_t noc = noc_index,
                                            uint32_t vc = NOC_UNICAST_WRITE_VC) {
    noc_async_read<NOC_MAX_BURST_SIZE, traced>(source, local, bytes, noc, vc);
}
template <bool use_vc = false>
FORCE_INLINE void noc_async_read_one_packet_set_state(uint64_t source, uint32_t bytes,
                                                      uint32_t vc = 0, uint8_t noc = noc_index) {
    using namespace sunfleck::device;
    dataflow().set_state(source, bytes, noc | (use_vc ? channel(vc) : 0));
}
/// As on the card, the channel is the one that the state has.
template <bool counted = true, bool use_vc = false>
FORCE_INLINE void noc_async_read_one_packet_with_state(uint32_t source, uint32_t local,
                                                       uint32_t vc = 0, uint8_t noc = noc_index) {
    sunfleck::device::channel(use_vc ? vc : 0);
    sunfleck::device::read_packet_with_state<counted>(source, local, noc);
}
FORCE_INLINE void noc_async_read_set_state(uint64_t source, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().set_state(source, sunfleck::device::kBytesOfState, noc);
}
template <bool counted = true, bool is_buffer_ready = false>
FORCE_INLINE void noc_async_read_with_state(uint32_t source, uint32_t local, uint32_t bytes,
                                            uint8_t noc = noc_index) {
    sunfleck::device::dataflow().with_state(source, local, bytes, noc);
    if constexpr (!counted) {
        sunfleck::device::dataflow().count_reads(-((bytes - 1) / NOC_MAX_BURST_SIZE + 1), noc);
    }
}
/// Makes up for reads that were not `counted`.
FORCE_INLINE void noc_async_read_inc_num_issued(uint32_t reads, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().count_reads(reads, noc);
}
template <sunfleck::device::PageSource Generator, bool traced = true>
FORCE_INLINE void noc_async_read_page(uint32_t id, const Generator& generator, uint32_t local,
                                      uint32_t offset = 0, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().read_page(generator.get_noc_addr(id, offset, noc), local,
                                           generator.transfer_bytes(), noc,
                                           generator.bank_base_address, id);
}
template <sunfleck::device::PageSource Generator>
FORCE_INLINE void noc_async_read_tile(uint32_t id, const Generator& generator, uint32_t local,
                                      uint32_t offset = 0, uint8_t noc = noc_index) {
    noc_async_read_page(id, generator, local, offset, noc);
}
template <class Args>
FORCE_INLINE void noc_async_read_shard(uint32_t id, const TensorAccessor<Args>& accessor,
                                       uint32_t local, uint8_t noc = noc_index) {
    noc_async_read(accessor.get_shard_noc_addr(id, 0, noc), local, accessor.shard_bytes(), noc);
}
FORCE_INLINE void noc_async_read_set_trid(uint32_t tag = 0, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().set_tag(tag, noc);
}
template <bool uncounted = false, bool is_buffer_ready = false>
FORCE_INLINE void noc_async_read_one_packet_with_state_with_trid(uint32_t base, uint32_t offset,
                                                                 uint32_t local,
                                                                 uint32_t /*tag*/ = 0,
                                                                 uint8_t noc = noc_index) {
    // As on the card, the id is the one that noc_async_read_set_trid has set.
    using namespace sunfleck::device;
    read_packet_with_state<!uncounted>(base + offset, local, noc | kThrottled);
}

// Writes

template <uint32_t max_bytes = NOC_MAX_BURST_SIZE + 1, bool traced = true, bool posted = false>
FORCE_INLINE void noc_async_write(uint32_t local, uint64_t target, uint32_t bytes,
                                  uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().write(local, target, bytes,
                     flags(noc, posted) | channel(vc) | kPacketFlag<max_bytes>);
}
template <bool traced = true, bool posted = false>
FORCE_INLINE void noc_async_write_one_packet(uint32_t local, uint64_t target, uint32_t bytes,
                                             uint8_t noc = noc_index,
                                             uint32_t vc = NOC_UNICAST_WRITE_VC) {
    noc_async_write<NOC_MAX_BURST_SIZE, traced, posted>(local, target, bytes, noc, vc);
}
template <bool posted = false>
FORCE_INLINE void noc_async_write_set_state(uint64_t target, uint8_t noc = noc_index,
                                            uint8_t vc = NOC_UNICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().set_state(target, kBytesOfState, flags(noc, posted) | channel(vc) | kOfWrites);
}
template <bool posted = false, bool counted = true, bool is_buffer_ready = false>
FORCE_INLINE void noc_async_write_with_state(uint32_t local, uint32_t target, uint32_t bytes,
                                             uint8_t noc = noc_index) {
    static_assert(counted, "Sunfleck does not model writes that are not counted");
    using namespace sunfleck::device;
    dataflow().with_state(target, local, bytes, flags(noc, posted) | kOfWrites);
}
template <bool posted = false>
FORCE_INLINE void noc_async_write_one_packet_set_state(uint64_t target, uint32_t bytes,
                                                       uint8_t noc = noc_index,
                                                       uint8_t vc = NOC_UNICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().set_state(target, bytes, flags(noc, posted) | channel(vc) | kOfWrites);
}
template <bool posted = false>
FORCE_INLINE void noc_async_write_one_packet_with_state(uint32_t local, uint32_t target,
                                                        uint8_t noc = noc_index) {
    using namespace sunfleck::device;
    dataflow().with_state(target, local, kBytesOfState,
                          flags(noc, posted) | kOnePacket | kOfWrites);
}
/// As for reads, the id stays for all later writes.
FORCE_INLINE void noc_async_write_set_trid(uint32_t tag = 0, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().set_tag(tag, noc | sunfleck::device::kWritesLeft);
}
template <bool counted = true, bool posted = false>
FORCE_INLINE void noc_async_write_one_packet_with_trid(uint32_t local, uint64_t target,
                                                       uint32_t bytes, uint32_t tag,
                                                       uint8_t buffer = write_cmd_buf,
                                                       uint8_t noc = noc_index,
                                                       uint8_t vc = NOC_UNICAST_WRITE_VC) {
    static_assert(counted, "Sunfleck does not model writes that are not counted");
    sunfleck::device::require_usual(buffer, write_cmd_buf);
    noc_async_write_set_trid(tag, noc);
    noc_async_write_one_packet<true, posted>(local, target, bytes, noc, vc);
}
template <bool posted = false>
FORCE_INLINE void noc_async_write_one_packet_with_trid_set_state(
    uint64_t target, uint8_t buffer = write_cmd_buf, uint8_t noc = noc_index,
    uint8_t vc = NOC_UNICAST_WRITE_VC) {
    sunfleck::device::require_usual(buffer, write_cmd_buf);
    noc_async_write_set_state<posted>(target, noc, vc);
}
template <bool counted = true, bool posted = false>
FORCE_INLINE void noc_async_write_one_packet_with_trid_with_state(uint32_t local, uint32_t target,
                                                                  uint32_t bytes, uint32_t tag,
                                                                  uint8_t buffer = write_cmd_buf,
                                                                  uint8_t noc = noc_index) {
    sunfleck::device::require_usual(buffer, write_cmd_buf);
    noc_async_write_set_trid(tag, noc);
    noc_async_write_with_state<posted, counted>(local, target, bytes, noc);
}
/// 0 bytes means the whole page.
template <sunfleck::device::PageSource Generator, bool traced = true, bool posted = false>
FORCE_INLINE void noc_async_write_page(uint32_t id, const Generator& generator, uint32_t local,
                                       uint32_t bytes = 0, uint32_t offset = 0,
                                       uint8_t noc = noc_index) {
    sunfleck::device::dataflow().write_page(local, generator.get_noc_addr(id, offset, noc),
                                            bytes != 0 ? bytes : generator.transfer_bytes(),
                                            sunfleck::device::flags(noc, posted),
                                            generator.bank_base_address, id);
}
template <sunfleck::device::PageSource Generator>
FORCE_INLINE void noc_async_write_tile(uint32_t id, const Generator& generator, uint32_t local,
                                       uint8_t noc = noc_index) {
    noc_async_write_page(id, generator, local, 0, 0, noc);
}
template <class Args, bool posted = false>
FORCE_INLINE void noc_async_write_shard(uint32_t id, const TensorAccessor<Args>& accessor,
                                        uint32_t local, uint8_t noc = noc_index) {
    noc_async_write<NOC_MAX_BURST_SIZE + 1, true, posted>(
        local, accessor.get_shard_noc_addr(id, 0, noc), accessor.shard_bytes(), noc);
}
template <uint32_t max_bytes = NOC_MAX_BURST_SIZE + 1>
FORCE_INLINE void noc_async_write_multicast(uint32_t local, uint64_t targets, uint32_t bytes,
                                            uint32_t num_dests, bool linked = false,
                                            uint8_t noc = noc_index,
                                            uint8_t vc = NOC_MULTICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().multicast(
        local, targets, bytes, num_dests,
        flags(noc, false, linked) | channel(vc, NOC_MULTICAST_WRITE_VC) | kPacketFlag<max_bytes>);
}
template <bool traced = true>
FORCE_INLINE void noc_async_write_multicast_one_packet(uint32_t local, uint64_t targets,
                                                       uint32_t bytes, uint32_t num_dests,
                                                       bool linked = false,
                                                       uint8_t noc = noc_index) {
    sunfleck::device::dataflow().multicast(
        local, targets, bytes, num_dests,
        sunfleck::device::flags(noc, false, linked) | sunfleck::device::kOnePacket);
}
FORCE_INLINE void noc_async_write_multicast_loopback_src(uint32_t local, uint64_t targets,
                                                         uint32_t bytes, uint32_t num_dests,
                                                         bool linked = false,
                                                         uint8_t noc = noc_index) {
    sunfleck::device::dataflow().multicast(
        local, targets, bytes, num_dests,
        sunfleck::device::flags(noc, false, linked) | sunfleck::device::kLoopback);
}

enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };

/// On the card a word for L1 is a plain write from a scratch word there, after a flush of all
/// earlier writes. That is what `kind` and `flushes` are about, and why `byte_enable` is dropped.
template <InlineWriteDst kind = InlineWriteDst::DEFAULT, bool posted = false, bool flushes = true>
FORCE_INLINE void noc_inline_dw_write(uint64_t target, uint32_t value, uint8_t byte_enable = 0xF,
                                      uint8_t noc = noc_index, uint8_t vc = NOC_UNICAST_WRITE_VC,
                                      uint32_t own_scratch = 0) {
    using namespace sunfleck::device;
    static_assert(flushes, "Sunfleck does not model an inline write that skips its flush");
    if (own_scratch != 0) {
        fail("not-modelled",
             {"Sunfleck does not model an inline write from the kernel's own word"});
    }
    dataflow().write_word(target, value, byte_enable, flags(noc, posted) | channel(vc));
}

// Barriers

#define SUNFLECK_BARRIER(name, what)                  \
    FORCE_INLINE void name(uint8_t noc = noc_index) { \
        using namespace sunfleck::device;             \
        dataflow().barrier(noc | (what), kEveryTag);  \
    }
SUNFLECK_BARRIER(noc_async_read_barrier, kReadsLanded)
SUNFLECK_BARRIER(noc_async_write_barrier, kWritesAcknowledged)
SUNFLECK_BARRIER(noc_async_writes_flushed, kWritesLeft)
SUNFLECK_BARRIER(noc_async_posted_writes_flushed, kPostedWritesLeft)
SUNFLECK_BARRIER(noc_async_atomic_barrier, kAtomicsAcknowledged)
SUNFLECK_BARRIER(noc_async_full_barrier,
                 kReadsLanded | kWritesAcknowledged | kPostedWritesLeft | kAtomicsAcknowledged)
#undef SUNFLECK_BARRIER

FORCE_INLINE void noc_async_read_barrier_with_trid(uint32_t tag, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().barrier(noc | sunfleck::device::kReadsLanded, tag);
}
// These two take the time of all the writes, but a check counts only those with that id as over.
FORCE_INLINE void noc_async_write_barrier_with_trid(uint32_t tag, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().barrier(noc | sunfleck::device::kWritesAcknowledged, tag);
}
FORCE_INLINE void noc_async_write_flushed_with_trid(uint32_t tag, uint8_t noc = noc_index) {
    sunfleck::device::dataflow().barrier(noc | sunfleck::device::kWritesLeft, tag);
}

// These do not block. A true answer counts as the barrier of that kind.
#define SUNFLECK_BARRIER_TEST(name, what)                       \
    FORCE_INLINE bool name(uint32_t noc) {                      \
        using namespace sunfleck::device;                       \
        return dataflow().try_barrier(noc | (what), kEveryTag); \
    }
SUNFLECK_BARRIER_TEST(ncrisc_noc_reads_flushed, kReadsLanded)
SUNFLECK_BARRIER_TEST(ncrisc_noc_nonposted_writes_flushed, kWritesAcknowledged)
SUNFLECK_BARRIER_TEST(ncrisc_noc_nonposted_writes_sent, kWritesLeft)
#undef SUNFLECK_BARRIER_TEST
