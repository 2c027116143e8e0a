// The semaphores among a core's three compute CPUs. Each has one CPU that posts and one that gets.
#pragma once

#include "ckernel.h"

namespace ckernel {

struct semaphore {
    static constexpr uint8_t FPU_SFPU = 0, MATH_PACK = 1, PACK_DONE = 4, UNPACK_MATH_DONE = 6;
    static constexpr uint32_t t6_sem(uint8_t number) { return 1U << number; }
};

namespace packer {
constexpr uint32_t get_packer_dest_offset() { return get_dest_buffer_base(); }
}  // namespace packer

}  // namespace ckernel

namespace sunfleck::device {

/// Two counts in L1, where a program of tt-metal has no control block.
constexpr uint32_t posts_of(uint8_t semaphore) { return kControlAddress + 8 * semaphore; }
constexpr uint32_t gets_of(uint8_t semaphore) { return posts_of(semaphore) + 4; }

template <uint32_t kSemaphores, uint32_t kCondition>
FORCE_INLINE void wait_for_math() {
    static_assert(kSemaphores == semaphore::t6_sem(semaphore::MATH_PACK) &&
                      kCondition == p_stall::STALL_ON_ZERO,
                  "Sunfleck models SEMWAIT only as pack's wait for Dst");
    pack_unit().wait();
}

}  // namespace sunfleck::device

#define TTI_SEMWAIT(stalled, semaphores, condition) \
    ::sunfleck::device::wait_for_math<semaphores, condition>()

namespace ckernel {

/// The maximum is only for a kind of wait that is not modelled.
FORCE_INLINE void t6_semaphore_init(uint8_t number, uint8_t value, uint8_t /*maximum*/) {
    using namespace sunfleck::device;
    common().store_word(posts_of(number), common().load_word(gets_of(number)) + value);
}

template <uint32_t kAfter = p_stall::NONE>
FORCE_INLINE void t6_semaphore_post(uint8_t number) {
    using namespace sunfleck::device;
    if constexpr (kAfter != p_stall::NONE) {
        TT_STALLWAIT(p_stall::STALL_SYNC, kAfter);
    }
    common().store_word(posts_of(number), common().load_word(posts_of(number)) + 1);
}

template <uint32_t kStalled>
FORCE_INLINE void t6_semaphore_wait_on_zero(uint8_t number) {
    using namespace sunfleck::device;
    common().await_word(posts_of(number), Until::kDifferent, common().load_word(gets_of(number)),
                        kUntimed, {"another compute CPU to post semaphore {}", number});
}

template <uint32_t kAfter = p_stall::NONE>
FORCE_INLINE void t6_semaphore_get(uint8_t number) {
    using namespace sunfleck::device;
    if (const uint32_t gets = common().load_word(gets_of(number));
        gets != common().load_word(posts_of(number))) {
        common().store_word(gets_of(number), gets + 1);
    }
}

}  // namespace ckernel
