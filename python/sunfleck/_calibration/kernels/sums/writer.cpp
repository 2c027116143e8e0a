// Drops the sums.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint32_t tiles = get_arg_val<uint32_t>(1);
    for (uint32_t left = get_arg_val<uint32_t>(0); left != 0; --left) {
        cb_wait_front(16, tiles);
        cb_pop_front(16, tiles);
    }
}
