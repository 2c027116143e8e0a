// Words in L1 that CPUs and cores signal through. Part of dataflow_api.h.
#pragma once

#include "api/dataflow/noc_address.h"
#include "hostdevcommon/common_values.hpp"

namespace sunfleck::device {

constexpr uint32_t flags(uint32_t noc, bool posted, bool linked = false) {
    return noc | (posted ? uint32_t{kPosted} : 0) | (linked ? uint32_t{kLinked} : 0);
}

/// Only transfers in one virtual channel keep their order.
FORCE_INLINE uint32_t channel(uint32_t vc, uint32_t usual = NOC_UNICAST_WRITE_VC) {
    if (vc > 5) {
        fail("not-modelled", {"virtual channel {} is not for requests; take 0 to 5", vc});
    }
    return vc == usual ? 0 : (vc + 1) * kFirstChannel;
}

}  // namespace sunfleck::device

enum class ProgrammableCoreType : uint8_t { TENSIX };

template <ProgrammableCoreType = ProgrammableCoreType::TENSIX>
FORCE_INLINE uint32_t get_semaphore(uint32_t id) {
    using namespace sunfleck::device;
    if (id >= kSemaphores) {
        fail("no-such-semaphore", {"semaphore {} does not exist; a core has {}", id, kSemaphores});
    }
    return kSemaphoreAddress + id * kSemaphoreBytes;
}

FORCE_INLINE void noc_semaphore_set(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
    sunfleck::device::common().store_word(sunfleck::device::local_address(semaphore), value);
}
FORCE_INLINE void noc_semaphore_wait(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
    using namespace sunfleck::device;
    common().await_word(local_address(semaphore), Until::kEqual, value, kUntimed,
                        {"a semaphore to equal {}", value});
}
FORCE_INLINE void noc_semaphore_wait_min(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
    using namespace sunfleck::device;
    common().await_word(local_address(semaphore), Until::kAtLeast, value, kUntimed,
                        {"a semaphore to reach {}", value});
}

template <bool posted = false>
FORCE_INLINE void noc_semaphore_inc(uint64_t target, uint32_t amount, uint8_t noc = noc_index,
                                    uint8_t vc = NOC_UNICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().add(target, amount, 0, flags(noc, posted) | channel(vc));
}
template <bool posted = false>
FORCE_INLINE void noc_semaphore_inc_multicast(uint64_t targets, uint32_t amount, uint32_t num_dests,
                                              uint8_t noc = noc_index,
                                              uint8_t vc = NOC_MULTICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().multicast_add(targets, amount, num_dests,
                             flags(noc, posted) | channel(vc, NOC_MULTICAST_WRITE_VC));
}
FORCE_INLINE void noc_semaphore_set_remote(uint32_t local, uint64_t target,
                                           uint8_t noc = noc_index) {
    sunfleck::device::dataflow().write(local, target, 4,
                                       noc | sunfleck::device::kFromRegisterBuffer);
}
FORCE_INLINE void noc_semaphore_set_multicast(uint32_t local, uint64_t targets, uint32_t num_dests,
                                              bool linked = false, uint8_t noc = noc_index,
                                              uint8_t vc = NOC_MULTICAST_WRITE_VC) {
    using namespace sunfleck::device;
    dataflow().multicast(
        local, targets, 4, num_dests,
        flags(noc, false, linked) | channel(vc, NOC_MULTICAST_WRITE_VC) | kFromRegisterBuffer);
}
FORCE_INLINE void noc_semaphore_set_multicast_loopback_src(uint32_t local, uint64_t targets,
                                                           uint32_t num_dests, bool linked = false,
                                                           uint8_t noc = noc_index) {
    using namespace sunfleck::device;
    dataflow().multicast(local, targets, 4, num_dests,
                         flags(noc, false, linked) | kLoopback | kFromRegisterBuffer);
}
