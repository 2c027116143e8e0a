// Arguments: a tensor, the first page, the step, the pages, and those of a batch.
#include "api/dataflow/dataflow_api.h"

#ifndef PAGE
#define PAGE 2048
#endif

void kernel_main() {
    const uint32_t address = get_arg_val<uint32_t>(0);
    const TensorAccessor tensor(TensorAccessorArgs<0>(), address, PAGE);
    const uint32_t step = get_arg_val<uint32_t>(2);
    const uint32_t pages = get_arg_val<uint32_t>(3);
    const uint32_t batch = get_arg_val<uint32_t>(4);
    uint32_t page = get_arg_val<uint32_t>(1);
    for (uint32_t done = 0; done < pages; done += batch) {
        cb_reserve_back(0, batch);
        uint32_t local = get_write_ptr(0);
        for (uint32_t count = 0; count < batch; ++count, page += step, local += PAGE) {
            noc_async_read_page(page, tensor, local);  // the read
        }
        noc_async_read_barrier();  // the barrier
        cb_push_back(0, batch);
    }
}
