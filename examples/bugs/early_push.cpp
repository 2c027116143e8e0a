// A Blackhole reader with a bug on purpose, for `sunfleck demo`: it hands on a page that the NoC
// may not have filled yet.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const InterleavedAddrGen<true> rows{get_arg_val<uint32_t>(0), 64};
    cb_reserve_back(0, 1);
    noc_async_read(rows.get_noc_addr(0), get_write_ptr(0), 64);
    cb_push_back(0, 1);  // Too early.
    noc_async_read_barrier();
    cb_wait_front(0, 1);
    cb_pop_front(0, 1);
}
