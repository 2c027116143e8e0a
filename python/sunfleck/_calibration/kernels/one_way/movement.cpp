// Moves each core's 256 pages of the tensor at a0 in direction a1, a2 times, in blocks of a3 by the
// pattern a4.
#include "komorebi/device/km_movement.hpp"

void kernel_main() {
    km::Movement movement;
    movement.run([&](const km_command_t& command) {
        return movement.move(km::Stream(
            command.a1, TensorAccessor(TensorAccessorArgs<0>(), command.a0), 256 * movement.me(),
            256, command.a3, command.a2, {0, 1}, km::Pattern::of(command.a4)));
    });
}
