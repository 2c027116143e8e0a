#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/pack.h"
#include "api/compute/reg_api.h"
#include "api/compute/tile_move_copy.h"
#include "reduce.h"

namespace {

void begin_with(uint32_t buffer) {
    tile_regs_acquire();
    copy_init(buffer);
    copy_tile(buffer, 0, 0);
}

void pack_into(const km::Compute& compute, uint32_t buffer, bool is_whole = true) {
    tile_regs_commit();
    tile_regs_wait();
    if (is_whole && compute.reserve_back(buffer, 1)) {
        pack_tile(0, buffer);
        cb_push_back(buffer, 1);
    }
    tile_regs_release();
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    const km::Arrival arrival{kParts, compute.arg(0)};
    compute_kernel_hw_startup(kOwnTile, kPartialSum);
    compute.run([&](const km_command_t& command) {
        const km::Group group = km::group_of(command, compute.me());
        bool ok = true;
        for (uint32_t turn = 0; ok && turn < command.a3 && compute.wait_front(kOwnTile, 1);
             ++turn) {
            begin_with(kOwnTile);
            cb_pop_front(kOwnTile, 1);
            ok = km::reduce(compute, arrival, group, command.a2, [&](uint32_t slot) {
                copy_init(kParts);
                copy_tile(kParts, km::slot_page(arrival, slot), 1);
                add_binary_tile_init();
                add_binary_tile(0, 1, 0);
            });
            pack_into(compute, kPartialSum, ok);
            if (ok && km::handler(command) == kHandlerSumEverywhere) {
                ok = km::all_reduce_take(compute, arrival, group, [&] {
                    begin_with(kParts);
                    pack_into(compute, kTotal);
                });
            }
        }
    });
}
