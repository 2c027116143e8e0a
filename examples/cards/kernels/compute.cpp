#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/fill.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "api/compute/tile_move_copy.h"
#include "sum.h"

namespace {

void add_page(uint32_t buffer, uint32_t page) {
    copy_init(buffer);
    copy_tile(buffer, page, 1);
    add_binary_tile_init();
    add_binary_tile(0, 1, 0);
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kTiles, kPartialSum);
    compute.run([&](const km_command_t& command) {
        const km::Group group = km::group_of(command, compute.me());
        tile_regs_acquire();
        fill_tile_init();
        fill_tile(0, 0.0f);
        bool ok = true;
        for (uint32_t left = km::partition(command.a1, group.rank, group.size).len;
             left != 0 && (ok = compute.wait_front(kTiles, 1)); --left) {
            add_page(kTiles, 0);
            cb_pop_front(kTiles, 1);
        }
        ok = ok && km::reduce(compute, kArrival, group, km::kReduceTree, [](uint32_t slot) {
                 add_page(kParts, km::slot_page(kArrival, slot));
             });
        tile_regs_commit();
        tile_regs_wait();
        if (ok && compute.reserve_back(kPartialSum, 1)) {
            pack_tile(0, kPartialSum);
            cb_push_back(kPartialSum, 1);
        }
        tile_regs_release();
    });
}
