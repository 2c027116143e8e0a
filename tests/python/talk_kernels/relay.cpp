// Both movers of a broadcast test. The sender makes up each block's word, and each core notes the
// sum of the words that it has seen.
// Arguments: a0 blocks, a1 notes, a2 a bit for each block (mod 32) that has a word, a3 an option.
#include "komorebi/device/km_movement.hpp"
#include "komorebi/device/movement/km_broadcast.hpp"

enum Option : uint32_t {
    kPlain,
    kValidWhenSent,
    kSkipBlock,
    kNoReserve,
    kNoFinish,
    kSendOneLess,
    kTakeOneLess
};

bool relay(km::Broadcast& line, const km_command_t& command) {
    const uint32_t option = command.a3;
    const uint32_t blocks =
        command.a0 - (option == (line.sender() ? kSendOneLess : kTakeOneLess) ? 1 : 0);
    if (option == kValidWhenSent) {
        line.valid_when_sent();
    }
    for (uint32_t block = 0; line.ok() && block < blocks; block += option == kSkipBlock ? 2 : 1) {
        if (!line.sender()) {
            line.arrive(block);
        } else {
            if (line.window() != 0 && option != kNoReserve) {
                if (const uint32_t slot = line.reserve(block); slot != 0) {
                    *km::l1(slot) = command.sequence + block;
                }
            }
            (command.a2 >> block % 32 & 1) != 0 ? line.cast(block, 0x80000001U * (block + 1))
                                                : line.cast(block);
        }
        *km::l1(command.a1) = *km::l1(command.a1) * 3 + line.word();
    }
    return option == kNoFinish || line.finish();
}

void kernel_main() {
    km::Movement mover;
    mover.run([&](const km_command_t& command) {
        if (mover.arg(km::kBroadcastArgs) == 0) {
            return true;
        }
        km::Broadcast line(mover, command, 0);
        return line.ok() && (!line.included() || relay(line, command));
    });
}
