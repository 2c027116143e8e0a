// Only reads, or only writes. Arguments: a tensor, the first page, the step, the pages, and 1 to
// write.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr uint32_t kBatch = 16;
    const TensorAccessor tensor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), 2048);
    const uint32_t step = get_arg_val<uint32_t>(2);
    const uint32_t pages = get_arg_val<uint32_t>(3);
    const bool writes = get_arg_val<uint32_t>(4) != 0;
    const uint32_t local = get_write_ptr(0);
    uint32_t page = get_arg_val<uint32_t>(1);
    for (uint32_t done = 0; done < pages; done += kBatch) {
        for (uint32_t count = 0; count < kBatch; ++count, page += step) {
            if (writes) {
                noc_async_write_page(page, tensor, local + count * 2048);
            } else {
                noc_async_read_page(page, tensor, local + count * 2048);
            }
        }
        writes ? noc_async_write_barrier() : noc_async_read_barrier();
    }
}
