// Drops the blocks that the movers read, or offers them blocks to write.
#include "komorebi/device/km_movement.hpp"

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        const uint32_t size = command.a3;
        for (uint32_t block = 0; block < 256 / size * command.a2; ++block) {
            const uint32_t half = km::block_half({0, 1}, km::Pattern::of(command.a4), block);
            if (command.a1 == 0 && compute.wait_front(half, size)) {
                cb_pop_front(half, size);
            } else if (command.a1 == 1 && compute.reserve_back(half, size)) {
                cb_push_back(half, size);
            }
        }
    });
}
