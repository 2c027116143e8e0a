// Notes the first word of each block, each core at a pace of its own. With a4 it frees none.
#include "komorebi/device/km_broadcast.hpp"

void kernel_main() {
    km::Compute compute;
    const uint32_t window = compute.arg(0);
    compute.run([&](const km_command_t& command) {
        for (uint32_t block = 0; window != 0 && block < command.a0; ++block) {
            if (!km::broadcast_receive(compute, 0, 1)) {
                return;
            }
            for (volatile uint32_t turn = 0; turn < (compute.me() + block) % 5 * 100;
                 turn = turn + 1) {
            }
            [[maybe_unused]] const uint32_t first = read_tile_value(0, 0, 0);
            UNPACK(km::l1(command.a1)[1] = km::l1(command.a1)[1] * 3 + first);
            if (command.a4 == 0) {
                km::broadcast_done(0, 1);
            }
        }
        km::broadcast_end(compute, 0, 1, window, command.a0);
    });
}
