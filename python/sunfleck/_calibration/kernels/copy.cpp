// Mover A reads 256 pages at a0 and writes them to a1, in blocks of 8, through one buffer.
#include "komorebi/device/km_movement.hpp"

void kernel_main() {
    km::Movement movement;
    movement.run([&](const km_command_t& command) {
        const auto stream = [&](uint32_t direction, uint32_t address) {
            return km::Stream(direction, TensorAccessor(TensorAccessorArgs<0>(), address), 0, 256,
                              8, 1, {0, 1}, km::kPatternA);
        };
        return movement.move(stream(km::kMoveRead, command.a0), stream(km::kMoveWrite, command.a1));
    });
}
