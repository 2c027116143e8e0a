// What the cases of this folder share. They run on both movers of cores 0 to 2, and each is correct
// unless `broken`. A finding must name exactly the lines of its case that end in "// here".
#pragma once

#include "api/dataflow/dataflow_api.h"

#define CASE(name) if (get_common_arg_val<uint32_t>(0) == __LINE__)

constexpr uint32_t kPage = 256;
constexpr uint32_t kQueue = 0;  // Two pages.
constexpr uint32_t kScratch = 1;

#ifdef COMPILE_FOR_NCRISC
constexpr bool kReads = true;
#else
constexpr bool kReads = false;
#endif

FORCE_INLINE volatile uint32_t* at(uint32_t address) {
    return reinterpret_cast<volatile uint32_t*>(uintptr_t{address});
}

struct Line {
    uint32_t words[16];
};

FORCE_INLINE Line* line_at(uint32_t address) { return reinterpret_cast<Line*>(uintptr_t{address}); }

FORCE_INLINE uint64_t on(uint32_t core, uint32_t address) {
    return get_noc_addr(core + 1, 2, address);
}

struct Basics {
    const bool broken = get_common_arg_val<uint32_t>(1) != 0;
    const InterleavedAddrGen<true> in{get_common_arg_val<uint32_t>(2), kPage};
    const InterleavedAddrGen<true> out{get_common_arg_val<uint32_t>(3), kPage};
    const InterleavedAddrGen<true> blank{get_common_arg_val<uint32_t>(4), kPage};
    const InterleavedAddrGen<true> freed{get_common_arg_val<uint32_t>(5), kPage};
    const uint32_t core = get_arg_val<uint32_t>(0);
    const bool reader = kReads && core == 0;
    const bool writer = !kReads && core == 0;
    const uint32_t scratch = get_write_ptr(kScratch);
    const uint32_t semaphore = get_semaphore(0);

    FORCE_INLINE void fetch(uint32_t local) const {
        noc_async_read(in.get_noc_addr(0), local, kPage);
        noc_async_read_barrier();
    }
    FORCE_INLINE void store(uint32_t local) const {
        noc_async_write(local, out.get_noc_addr(0), kPage);
        noc_async_write_barrier();
    }
    FORCE_INLINE void produce() const {
        cb_reserve_back(kQueue, 1);
        fetch(get_write_ptr(kQueue));
        cb_push_back(kQueue, 1);
    }
    FORCE_INLINE void consume() const {
        cb_wait_front(kQueue, 1);
        store(get_read_ptr(kQueue));
        cb_pop_front(kQueue, 1);
    }
    FORCE_INLINE void signal(uint32_t target) const {
        noc_semaphore_inc(on(target, semaphore), 1);
        noc_async_atomic_barrier();
    }
    FORCE_INLINE void await() const { noc_semaphore_wait_min(at(semaphore), 1); }
};
