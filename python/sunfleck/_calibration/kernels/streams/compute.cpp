// Takes the blocks in order, each from the half that its mover filled. READ drops them; COPY passes
// them through the registers to the same half of the output.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "api/compute/tile_move_copy.h"
#include "komorebi/device/km_movement.hpp"
#include "movement.h"

namespace {

void copy_block(const km::Compute& compute, uint32_t input, uint32_t output, uint32_t tiles) {
    const bool reserved = compute.reserve_back(output, tiles);
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        tile_regs_acquire();
        copy_tile(input, tile, 0);
        tile_regs_commit();
        tile_regs_wait();
        if (reserved) {
            pack_tile<true>(0, output, tile);
        }
        tile_regs_release();
    }
    if (reserved) {
        cb_push_back(output, tiles);
    }
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kInputMoverA, kOutputMoverA);
    copy_init(kInputMoverA);
    compute.run([&](const km_command_t& command) {
        const bool copies = km::handler(command) == kHandlerCopy;
        const uint32_t size = command.a3;
        if ((!copies && km::handler(command) != kHandlerRead) || size == 0) {
            return;
        }
        const km::Pattern pattern = km::Pattern::of(command.a4);
        const uint32_t blocks = (command.a2 + size - 1) / size * (copies ? 1 : command.a5);
        for (uint32_t block = 0; block < blocks; ++block) {
            const uint32_t input = km::block_half({kInputMoverA, kInputMoverB}, pattern, block);
            if (!compute.wait_front(input, size)) {
                return;
            }
            if (copies) {
                copy_block(compute, input,
                           km::block_half({kOutputMoverA, kOutputMoverB}, pattern, block), size);
            }
            cb_pop_front(input, size);
        }
    });
}
