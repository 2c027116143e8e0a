// Doubles each tile.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "plan.h"

void kernel_main() {
    const Plan plan;
    compute_kernel_hw_startup(kIn, kIn, kOut);
    add_init(kIn, kIn);
    for (uint32_t block = 0; block < plan.blocks; ++block) {
        cb_wait_front(kIn, plan.tiles);
        cb_reserve_back(kOut, plan.tiles);
        for (uint32_t tile = 0; tile < plan.tiles; ++tile) {
            tile_regs_acquire();
            add_tiles(kIn, kIn, tile, tile, 0);
            tile_regs_commit();
            tile_regs_wait();
            pack_tile(0, kOut);
            tile_regs_release();
        }
        cb_pop_front(kIn, plan.tiles);
        cb_push_back(kOut, plan.tiles);
    }
}
