// What ports, broadcasts and messages have in common. Private to Sunfleck.
#pragma once

#include "komorebi/device/km_core.hpp"
#include "sunfleck_device/km_services.h"

namespace km::detail {

using sunfleck::device::BufferShape, sunfleck::device::WordChange;

#ifdef SUNFLECK_KM_ISLAND_BOOK
constexpr uint32_t kIslandBook = SUNFLECK_KM_ISLAND_BOOK;
#else
constexpr uint32_t kIslandBook = 0;
#endif

template <class T>
FORCE_INLINE T& in_l1(uint32_t address) {
    return *reinterpret_cast<T*>(uintptr_t{address});
}

FORCE_INLINE Talk& talk() { return in_l1<Talk>(kTalkAddress); }

/// Gives up, and leaves the reason for the report of the missed deadline. Always false.
[[gnu::cold, gnu::noinline]] inline bool refuse(const Role& role, uint32_t code, uint32_t where,
                                                const WaitLabel& reason) {
    common().explain_give_up(reason);
    return role.give_up(code, where);
}

FORCE_INLINE void expect_exclusive(const km_command_t& command) {
    if (__builtin_expect((command.hdr & kOverlapsBit) != 0, 0)) {
        common().report("not-exclusive",
                        {"a command of handler {} uses ports, broadcasts or messages, and began "
                         "while an earlier one ran on the same cores: its data may land in that "
                         "command's buffers",
                         handler(command)},
                        "submit it with exclusive=True");
    }
}

}  // namespace km::detail
