// Squares tiles. Arguments: the tiles, those of a block, and how often each product is added up.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/matmul.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "tools/profiler/kernel_profiler.hpp"

void kernel_main() {
    const uint32_t tiles = get_arg_val<uint32_t>(0);
    const uint32_t block = get_arg_val<uint32_t>(1);
    const uint32_t products = get_arg_val<uint32_t>(2);
    compute_kernel_hw_startup<SrcOrder::Reverse>(0, 0, 16);
    matmul_init(0, 0);
    for (uint32_t done = 0; done < tiles; done += block) {
        cb_wait_front(0, block);
        for (uint32_t tile = 0; tile < block; ++tile) {
            tile_regs_acquire();
            matmul_tiles(0, 0, tile, tile, 0);
            {
                DeviceZoneScopedN("repeats");
                for (uint32_t product = 1; product < products; ++product) {
                    matmul_tiles(0, 0, tile, tile, 0);
                }
            }
            tile_regs_commit();
            tile_regs_wait();
            cb_reserve_back(16, 1);
            pack_tile(0, 16);
            cb_push_back(16, 1);
            tile_regs_release();
        }
        cb_pop_front(0, block);
    }
}
