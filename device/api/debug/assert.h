#pragma once

#include "sunfleck_device/kernel.h"

/// Always checked. A failure is reported with the condition, the core and the line.
#define ASSERT(condition, ...)                                                           \
    do {                                                                                 \
        if (__builtin_expect(!(condition), 0)) {                                         \
            ::sunfleck::device::fail_check("assert", {"ASSERT(" #condition ") failed"}); \
        }                                                                                \
    } while (false)
