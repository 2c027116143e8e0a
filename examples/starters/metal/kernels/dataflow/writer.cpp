// Takes this core's tiles of C from L1 to DRAM.
#include <cstdint>

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint32_t c_address = get_arg_val<uint32_t>(0);
    const uint32_t first = get_arg_val<uint32_t>(1);
    const uint32_t count = get_arg_val<uint32_t>(2);

    constexpr auto cb_c = tt::CBIndex::c_16;
    const auto c = TensorAccessor(TensorAccessorArgs<0>(), c_address);

    for (uint32_t tile = first; tile < first + count; ++tile) {
        cb_wait_front(cb_c, 1);
        noc_async_write_page(tile, c, get_read_ptr(cb_c));
        noc_async_write_barrier();
        cb_pop_front(cb_c, 1);
    }
}
