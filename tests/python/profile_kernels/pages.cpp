// Reads 32 pages that lie a stride apart, four at a time, and then works.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const TensorAccessor pages(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0));
    const uint32_t first = get_arg_val<uint32_t>(1);
    const uint32_t stride = get_arg_val<uint32_t>(2);
    for (uint32_t index = 0; index < 32; ++index) {
        noc_async_read_page(first + index * stride, pages, get_write_ptr(0) + index % 4 * 2048);
        if (index % 4 == 3) {
            noc_async_read_barrier();
        }
    }
    for (volatile uint32_t turn = 0; turn < get_arg_val<uint32_t>(3); turn = turn + 1) {
    }
}
