// Built for both movers. Each carries the blocks that the pattern gives it.
#include "movement.h"

#include "komorebi/device/km_movement.hpp"

void kernel_main() {
    km::Movement movement;
    movement.run([&](const km_command_t& command) {
        const auto stream = [&](uint32_t direction, uint32_t address, uint32_t repetitions,
                                km::BufferPair pair) {
            const uint32_t tiles = command.a2;
            const uint32_t rank = movement.me() - km::first(command);
            return km::Stream(direction, TensorAccessor(TensorAccessorArgs<0>(), address),
                              rank * tiles, tiles, command.a3, repetitions, pair,
                              km::Pattern::of(command.a4));
        };
        constexpr km::BufferPair kInput{kInputMoverA, kInputMoverB};
        constexpr km::BufferPair kOutput{kOutputMoverA, kOutputMoverB};
        switch (km::handler(command)) {
            case kHandlerRead:
                return movement.move(stream(km::kMoveRead, command.a0, command.a5, kInput));
            case kHandlerCopy:
                return movement.move(stream(km::kMoveRead, command.a0, 1, kInput),
                                     stream(km::kMoveWrite, command.a1, 1, kOutput));
            default:
                return true;
        }
    });
}
