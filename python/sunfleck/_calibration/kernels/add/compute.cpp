// Adds the tiles on the matrix unit.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "share.h"

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kLeft, kRight, kSum);
    add_init(kLeft, kRight);
    compute.run([&](const km_command_t& command) {
        for (uint32_t left = share_of(command, compute.me()).len; left > 0; --left) {
            if (!compute.wait_front(kLeft, 1) || !compute.wait_front(kRight, 1)) {
                return;
            }
            tile_regs_acquire();
            add_tiles(kLeft, kRight, 0, 0, 0);
            tile_regs_commit();
            cb_pop_front(kLeft, 1);
            cb_pop_front(kRight, 1);

            tile_regs_wait();
            if (compute.reserve_back(kSum, 1)) {
                pack_tile(0, kSum);
                cb_push_back(kSum, 1);
            }
            tile_regs_release();
        }
    });
}
