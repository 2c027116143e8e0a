// Blackhole's caches need nothing done round a lock.
#pragma once

#include "sunfleck_device/kernel.h"

FORCE_INLINE void scoped_lock_acquire_cache_ops(uintptr_t /*address*/, uint32_t /*bytes*/) {}
FORCE_INLINE void scoped_lock_release_cache_ops(uintptr_t /*address*/, uint32_t /*bytes*/) {}
