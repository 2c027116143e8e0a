#pragma once

#include "sunfleck_device/kernel.h"

namespace sunfleck::device {

struct Zone {
    FORCE_INLINE explicit Zone(const char* name) { common().zone(name); }
    FORCE_INLINE ~Zone() { common().zone(nullptr); }
    Zone(const Zone&) = delete;
    Zone& operator=(const Zone&) = delete;
};

}  // namespace sunfleck::device

#define SUNFLECK_JOIN_NOW(first, second) first##second
#define SUNFLECK_JOIN(first, second) SUNFLECK_JOIN_NOW(first, second)

/// Names the time until the end of the enclosing block.
#define DeviceZoneScopedN(name) \
    const ::sunfleck::device::Zone SUNFLECK_JOIN(zone_, __COUNTER__)(name)
