#include "base/thread_wait.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sunfleck::base {

void WaitWord::sleep_while(uint32_t seen) {
    ++sleepers_;
    // It fails if the value has changed or a signal came: then no waker has counted this thread
    // off.
    if (syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0) != 0) {
        --sleepers_;
    }
}

void WaitWord::wake_sleepers(int count) {
    const long woken = syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, count, nullptr, nullptr, 0);
    if (woken > 0) {
        sleepers_ -= static_cast<int>(woken);
    }
}

}  // namespace sunfleck::base
