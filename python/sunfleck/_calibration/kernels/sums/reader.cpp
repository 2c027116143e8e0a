// Offers runs of tiles, without filling them. Arguments: the runs, and the tiles in each.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const uint32_t tiles = get_arg_val<uint32_t>(1);
    for (uint32_t left = get_arg_val<uint32_t>(0); left != 0; --left) {
        for (uint32_t buffer = 0; buffer < 2; ++buffer) {
            cb_reserve_back(buffer, tiles);
            cb_push_back(buffer, tiles);
        }
    }
}
