// Writes a page 32 times to its own place in another core, and then works.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint64_t target = get_noc_addr(get_arg_val<uint32_t>(0), get_arg_val<uint32_t>(1),
                                         get_write_ptr(0) + (1 + get_arg_val<uint32_t>(2)) * 2048);
    for (uint32_t index = 0; index < 32; ++index) {
        noc_async_write(get_write_ptr(0), target, 2048);
        noc_async_write_barrier();
    }
    for (volatile uint32_t turn = 0; turn < get_arg_val<uint32_t>(3); turn = turn + 1) {
    }
}
