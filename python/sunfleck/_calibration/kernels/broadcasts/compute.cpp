#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/fill.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "api/compute/tile_move_copy.h"
#include "broadcast.h"

namespace {

bool add_block(const km::Compute& compute, uint32_t buffer, uint32_t pages) {
    if (!km::broadcast_receive(compute, buffer, pages)) {
        return false;
    }
    for (uint32_t page = 0; page < pages; ++page) {
        copy_init(buffer);
        copy_tile(buffer, page, 1);
        add_binary_tile_init();
        add_binary_tile(0, 1, 0);
    }
    km::broadcast_done(buffer, pages);
    return true;
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    const bool included = compute.arg(0) != 0;
    const uint32_t window = compute.arg(1);
    const uint32_t pages = compute.arg(2);
    compute_kernel_hw_startup(kRowBlocks, kSum);
    compute.run([&](const km_command_t& command) {
        if (!included) {
            return;
        }
        const uint32_t blocks = command.a3;
        tile_regs_acquire();
        fill_tile_init();
        fill_tile(0, 0.0F);
        bool ok = true;
        for (uint32_t block = 0; ok && block < blocks; ++block) {
            ok = add_block(compute, kRowBlocks, pages) && add_block(compute, kColumnBlocks, pages);
        }
        ok = ok && km::broadcast_end(compute, kRowBlocks, pages, window, blocks) &&
             km::broadcast_end(compute, kColumnBlocks, pages, window, blocks);
        tile_regs_commit();
        tile_regs_wait();
        if (ok && compute.reserve_back(kSum, 1)) {
            pack_tile(0, kSum);
            cb_push_back(kSum, 1);
        }
        tile_regs_release();
    });
}
