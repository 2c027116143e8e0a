#include "api/compute/compute_kernel_api.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "plan.h"

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kGate, kOutput);
    compute.run([&](const km_command_t& command) {
        const uint32_t tiles = share_of(compute, command, command.a3).len;
        for (uint32_t done = 0; done < tiles; done += kBlock) {
            if (!compute.wait_front(kGate, kBlock) || !compute.wait_front(kUp, kBlock)) {
                return;
            }
            for (uint32_t tile = 0; tile < clipped(done, kBlock, tiles); ++tile) {
                push_tile(kOutput, [&] {
                    load_tile(kGate, tile, 0);
                    load_tile(kUp, tile, 1);
                    silu_tile_init();
                    silu_tile(0);
                    mul_binary_tile_init();
                    mul_binary_tile(0, 1, 0);
                });
            }
            cb_pop_front(kGate, kBlock);
            cb_pop_front(kUp, kBlock);
        }
    });
}
