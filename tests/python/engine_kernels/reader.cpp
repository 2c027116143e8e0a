#include "api/dataflow/dataflow_api.h"
#include "plan.h"

void kernel_main() {
    const Plan plan;
    const InterleavedAddrGen<true> source{plan.source, 2048};
    const InterleavedAddrGen<true> target{plan.target, 2048};
    auto* const signals = reinterpret_cast<volatile uint32_t*>(uintptr_t{get_semaphore(0)});
    const uint64_t next_core = get_noc_addr(plan.next_x, plan.next_y, get_semaphore(0));
    uint32_t sent = 0;
    for (uint32_t block = 0; block < plan.blocks; ++block) {
        cb_reserve_back(kIn, plan.tiles);
        for (uint32_t tile = 0; tile < plan.tiles; ++tile) {
            noc_async_read_page(plan.first + block * plan.tiles + tile, source,
                                get_write_ptr(kIn) + 2048 * tile);
        }
        if (plan.has(kSharedPage, block)) {
            noc_async_read_page(0, target, get_write_ptr(kIn));
        }
        if (plan.has(kWriteBeforeBarrier, block)) {
            noc_async_write_page(0, source, get_write_ptr(kIn));
            noc_async_read_barrier();
            noc_async_write_barrier();
        }
        if (!plan.has(kSkipBarrier, block)) {
            noc_async_read_barrier();
        }
        cb_push_back(kIn, plan.tiles);
        if (plan.has(kClock, block)) {
            DPRINT << static_cast<uint32_t>(sunfleck::device::common().clock()) << ENDL();
        } else if (plan.has(kSignal, block) || plan.has(kCountedPoll, block)) {
            noc_semaphore_inc(next_core, 1);
            uint32_t looks = 0;
            for (++sent; *signals < sent;) {
                ++looks;
            }
            if (plan.event == kCountedPoll) {
                DPRINT << looks << ENDL();
            }
        } else if (plan.has(kCrash, block + plan.first / plan.tiles % 7)) {
            __builtin_trap();
        } else if (plan.has(kHang, block)) {
            noc_semaphore_wait(signals, 1);
        } else if (plan.has(kLongLoop, block)) {
            for (volatile uint32_t turn = 0; turn < 5000; turn = turn + 1) {
            }
        } else if (plan.event == kStop && block == plan.period) {
            noc_semaphore_inc(next_core, 1);
        }
        if (plan.event == kStop && sent == 0 && *signals != 0) {
            DPRINT << (sent = block + 1) << ENDL();
        }
    }
    noc_async_read_barrier();
    noc_async_atomic_barrier();
}
