// Arguments: a tensor, the first page, the pages, those of a batch, and their buffer.
#include "api/dataflow/dataflow_api.h"

#ifndef PAGE
#define PAGE 2048
#endif

void kernel_main() {
    const TensorAccessor tensor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), PAGE);
    const uint32_t pages = get_arg_val<uint32_t>(2);
    const uint32_t batch = get_arg_val<uint32_t>(3);
    const uint32_t buffer = get_arg_val<uint32_t>(4);
    uint32_t page = get_arg_val<uint32_t>(1);
    for (uint32_t done = 0; done < pages; done += batch) {
        cb_wait_front(buffer, batch);
        uint32_t local = get_read_ptr(buffer);
        for (uint32_t count = 0; count < batch; ++count, ++page, local += PAGE) {
            noc_async_write_page(page, tensor, local);
        }
        noc_async_write_barrier();  // the barrier
        cb_pop_front(buffer, batch);
    }
}
