// The queues of four words from each of the writer, unpack, math and pack to each other one.
#pragma once

#include "ckernel_defs.h"
#include "sunfleck_device/common_api.h"

namespace sunfleck::device {

/// It lies in L1, where a program of tt-metal has no control block.
class Mailbox {
public:
    FORCE_INLINE Mailbox(uint32_t from, uint32_t to)
        : sent_(kFirstAddress + (from * kThreads + to) * kBytes), from_(from), to_(to) {
#if defined(SUNFLECK_HAS_CONTROL_BLOCK) || defined(COMPILE_FOR_NCRISC)
        fail("not-modelled",
             {"only the writer and compute of a launch, or of ttnn, have mailboxes"});
#endif
        if (from >= kThreads || to >= kThreads) {
            fail("not-modelled", {"there is no mailbox from CPU {} to CPU {}", from, to});
        }
    }

    FORCE_INLINE void write(uint32_t value) const {
        const uint32_t count = common().load_word(sent_);
        common().await_word(taken(), Until::kReached, count + 1 - kDepth, kUntimed,
                            {"CPU {} to read its full mailbox", to_});
        common().store_word(slot(count), value);
        common().store_word(sent_, count + 1);
    }

    FORCE_INLINE uint32_t read() const {
        const uint32_t count = common().load_word(taken());
        common().await_word(sent_, Until::kDifferent, count, kUntimed,
                            {"a mailbox_write by CPU {}", from_});
        const uint32_t value = common().load_word(slot(count));
        common().store_word(taken(), count + 1);
        return value;
    }

private:
    /// After the words of thread_semaphores.h.
    static constexpr uint32_t kFirstAddress = kControlAddress + 64;
    static constexpr uint32_t kThreads = 4;
    static constexpr uint32_t kDepth = 4;
    static constexpr uint32_t kBytes = 32;

    uint32_t taken() const { return sent_ + 4; }
    uint32_t slot(uint32_t count) const { return sent_ + 16 + count % kDepth * 4; }

    uint32_t sent_;
    uint32_t from_;
    uint32_t to_;
};

#ifdef COMPILE_FOR_TRISC
constexpr uint32_t kOwnThread = ckernel::UnpackThreadId + COMPILE_FOR_TRISC;
#else
constexpr uint32_t kOwnThread = ckernel::BriscThreadId;
#endif

}  // namespace sunfleck::device

namespace ckernel {

FORCE_INLINE void mailbox_write(uint8_t to, uint32_t value) {
    sunfleck::device::Mailbox(sunfleck::device::kOwnThread, to).write(value);
}
FORCE_INLINE uint32_t mailbox_read(uint8_t from) {
    return sunfleck::device::Mailbox(from, sunfleck::device::kOwnThread).read();
}

}  // namespace ckernel
