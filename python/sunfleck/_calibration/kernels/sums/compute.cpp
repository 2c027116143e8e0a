// Adds each run of tiles within one acquire of Dst.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/pack.h"

void kernel_main() {
    const uint32_t tiles = get_arg_val<uint32_t>(1);
    compute_kernel_hw_startup(0, 1, 16);
    add_tiles_init(0, 1);
    for (uint32_t left = get_arg_val<uint32_t>(0); left != 0; --left) {
        cb_wait_front(0, tiles);
        cb_wait_front(1, tiles);
        cb_reserve_back(16, tiles);
        acquire_dst();
        for (uint32_t tile = 0; tile < tiles; ++tile) {
            add_tiles(0, 1, tile, tile, tile);
            pack_tile(tile, 16);
        }
        release_dst();
        cb_pop_front(0, tiles);
        cb_pop_front(1, tiles);
        cb_push_back(16, tiles);
    }
}
