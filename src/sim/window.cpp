#include "sim/window.hpp"

#include <fmt/format.h>

#include <atomic>
#include <stdexcept>

#include "base/debugger.hpp"

#if defined(__x86_64__)
#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace sunfleck::sim {
namespace {

// Above AddressSanitizer's shadow and Linux's old bottom-up layout, and below programs.
constexpr uintptr_t kFirstWindow = 0x3000'0000'0000;
constexpr uintptr_t kWindows = 8192;
/// gdb copies what is mirrored at each stop.
constexpr uint32_t kMostMirroredBytes = 64 << 20;

void mirror_for_debugger(uint32_t first, uint32_t end) {
    if (debugger::is_attached() && end - first <= kMostMirroredBytes) {
        debugger::mirror(first, end);
    }
}

}  // namespace

Window::Window(uint32_t first, uint32_t end) {
    // Where the last search ended. It only saves time.
    static std::atomic<uintptr_t> next{0};
    for (uintptr_t tries = 0; tries < kWindows && !first_part_; ++tries) {
        base_ = reinterpret_cast<std::byte*>(kFirstWindow + (next++ % kWindows << 32));
        first_part_ = os::Mapping::if_free(base_ + first, end - first);
    }
    if (!first_part_) {
        throw std::runtime_error(fmt::format(
            "no room for another card: a process has addresses for {} cores. Close a Session "
            "first, or use another process",
            kWindows));
    }
    mirror_for_debugger(first, end);
}

os::Mapping Window::map(uint32_t first, uint32_t end) const {
    os::Mapping part = os::Mapping::if_free(base_ + first, end - first);
    if (!part) {
        throw std::runtime_error("something else in this process has taken a core's addresses");
    }
    mirror_for_debugger(first, end);
    return part;
}

// The system puts only a whole aligned range on a huge page, so the holes are filled for a moment.
void Window::fill_first_part() {
    if (std::exchange(is_filled_, true) || debugger::is_attached()) {  // It would mirror the holes.
        return;
    }
    std::byte* const end = first_part_.data() + first_part_.size();
    try {
        const os::Mapping before = map(0, first_part_.data() - base_);
        const os::Mapping after = map(end - base_, os::kHugePageBytes);
        os::fill_with_huge_page(base_);
    } catch (const std::runtime_error&) {
        return;  // Small pages serve too.
    }
}

// On AArch64 a kernel takes the base from its stack pointer, when it starts.
void Window::enter() const {
#if defined(__x86_64__)
    constexpr unsigned long kMayWriteSegmentBases = 2;  // HWCAP2_FSGSBASE, from Linux 5.9 on.
    static const bool is_quick = (getauxval(AT_HWCAP2) & kMayWriteSegmentBases) != 0;
    if (is_quick) {
        asm volatile("wrgsbase %0" : : "r"(base_) : "memory");
    } else {
        syscall(SYS_arch_prctl, ARCH_SET_GS, base_);
    }
#endif
}

}  // namespace sunfleck::sim
