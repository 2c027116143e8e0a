// A reader and a writer that meet each other, or another core, after one of them has run ahead.
#include "api/dataflow/dataflow_api.h"
#include "api/debug/dprint.h"

namespace {

enum Meeting : uint32_t {
    kStoreAfterWait,
    kLoadAfterWait,
    kFlagInDram,
    kOnlooker,
    kPushIntoFullBuffer,
    kEndlessCalls,
};

constexpr uint32_t kPages = 150;

struct Kernel {
    const uint32_t core = get_arg_val<uint32_t>(0);
    const uint32_t amount = get_arg_val<uint32_t>(2);
    const InterleavedAddrGen<true> data{get_arg_val<uint32_t>(3), 2048};
    const InterleavedAddrGen<true> flags{get_arg_val<uint32_t>(4), 2048};
    const uint32_t scratch = get_write_ptr(2);
    const uint32_t signal = get_semaphore(0);

    FORCE_INLINE void read(uint32_t pages) const {
        for (uint32_t page = 0; page < pages; ++page) {
            noc_async_read_page(page, data, scratch);
            noc_async_read_barrier();
        }
    }
    FORCE_INLINE void write(uint32_t pages) const {
        for (uint32_t page = 0; page < pages; ++page) {
            noc_async_write_page(page, data, scratch);
            noc_async_write_barrier();
        }
    }
    FORCE_INLINE void read_once_set(uint64_t flag, uint32_t bytes) const {
        do {
            noc_async_read(flag, scratch, bytes);
            noc_async_read_barrier();
        } while (word(scratch) == 0);
        read(kPages);
    }
    FORCE_INLINE volatile uint32_t& word(uint32_t address) const {
        return *reinterpret_cast<volatile uint32_t*>(uintptr_t{address});
    }
};

FORCE_INLINE void push(uint32_t buffer) {
    cb_reserve_back(buffer, 1);
    cb_push_back(buffer, 1);
}

FORCE_INLINE void pop(uint32_t buffer) {
    cb_wait_front(buffer, 1);
    cb_pop_front(buffer, 1);
}

/// It is returned in a register of each kind.
struct Result {
    uint64_t word;
    float number;
};

[[gnu::noinline]] Result wait_and_return(uint32_t amount) {
    cb_wait_front(0, 1);
    return {amount + 1, static_cast<float>(amount + 2)};
}

FORCE_INLINE void reader(const Kernel& k, uint32_t meeting) {
    const uint64_t first_core = get_noc_addr(1, 2, k.signal);
    if (meeting <= kLoadAfterWait && k.core == 0) {
        k.read(kPages);
        push(0);
    } else if (meeting == kStoreAfterWait) {
        k.read_once_set(first_core, 16);
    } else if (meeting == kLoadAfterWait) {
        k.read(kPages / 3);
        noc_semaphore_inc(first_core, 1);
        noc_async_atomic_barrier();
    } else if (meeting == kFlagInDram && k.core == 0) {
        k.word(k.scratch) = 1;
        k.write(kPages);
        noc_async_write(k.scratch, k.flags.get_noc_addr(0), k.amount);
        noc_async_write_barrier();
    } else if (meeting == kFlagInDram) {
        k.read_once_set(k.flags.get_noc_addr(0), k.amount);
    } else if (meeting == kOnlooker) {
        push(0);
        k.read(4);
        push(1);
        cb_reserve_back(1, 2);
        for (uint32_t lap = 0; lap < k.amount; ++lap) {
            push(0);
            pop(0);
        }
    } else if (meeting == kPushIntoFullBuffer) {
        for (uint32_t page = 0; page < kPages - 1; ++page) {
            push(0);
        }
        cb_push_back(0, 1);
    } else {
        k.read(10);
        for (;;) {
            cb_wait_front(0, k.amount);
        }
    }
}

FORCE_INLINE void writer(const Kernel& k, uint32_t meeting) {
    if (meeting == kStoreAfterWait && k.core == 0) {
        cb_wait_front(0, 1);
        k.word(k.signal) = 1;
    } else if (meeting == kLoadAfterWait && k.core == 0) {
        const Result result = wait_and_return(k.amount);
        const uint32_t seen = k.word(k.signal);
        DPRINT << seen << " " << result.word << " " << result.number << ENDL();
    } else if (meeting == kOnlooker) {
        pop(1);
        k.read(5);
        cb_wait_front(0, 1);
    } else if (meeting == kPushIntoFullBuffer) {
        for (uint32_t page = 0; page < kPages; ++page) {
            k.read(2);
            pop(0);
        }
    }
}

}  // namespace

void kernel_main() {
    const Kernel kernel;
    const uint32_t meeting = get_arg_val<uint32_t>(1);
    get_arg_val<uint32_t>(5) == 0 ? reader(kernel, meeting) : writer(kernel, meeting);
}
