#include "api/dataflow/dataflow_api.h"
#include "plan.h"

void kernel_main() {
    using namespace sunfleck::device;
    const Plan plan;
    const InterleavedAddrGen<true> target{plan.target, 2048};
    for (uint32_t block = 0; block < plan.blocks; ++block) {
        if (plan.has(kShortWait, block)) {
            DPRINT << static_cast<uint32_t>(common().wait_front(kOut, plan.tiles, 100)) << ENDL();
        }
        while (plan.has(kTestPages, block) && !cb_pages_available_at_front(kOut, plan.tiles)) {
        }
        cb_wait_front(kOut, plan.tiles);
        for (uint32_t tile = 0; tile < plan.tiles; ++tile) {
            noc_async_write_page(plan.first + block * plan.tiles + tile, target,
                                 get_read_ptr(kOut) + 2048 * tile);
        }
        if (plan.has(kSharedPage, block)) {
            noc_async_write_page(0, target, get_read_ptr(kOut));
        }
        plan.only_flushes ? noc_async_writes_flushed() : noc_async_write_barrier();
        cb_pop_front(kOut, plan.tiles);
    }
    noc_async_write_barrier();
}
