// Each core may wait for its semaphore, then works, then may signal another core.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint32_t rounds = get_arg_val<uint32_t>(0);
    const uint32_t turns = get_arg_val<uint32_t>(1);
    const uint32_t head_start = get_arg_val<uint32_t>(2);
    const uint64_t next =
        get_noc_addr(get_arg_val<uint32_t>(3), get_arg_val<uint32_t>(4), get_semaphore(0));
    auto* own = reinterpret_cast<volatile uint32_t*>(get_semaphore(0));
    for (uint32_t round = 0; round < rounds; ++round) {
        if (round >= head_start) {
            noc_semaphore_wait_min(own, round + 1 - head_start);
        }
        for (volatile uint32_t turn = 0; turn < turns; turn = turn + 1) {
        }
        noc_semaphore_inc(next, 1);
    }
    noc_async_atomic_barrier();
}
