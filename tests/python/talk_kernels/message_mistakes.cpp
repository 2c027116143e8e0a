// Rank 0 sends a1 messages, one to each rank in turn; a0 picks the mistake that is made with them.
#include "komorebi/device/km_messages.hpp"

enum Mistake : uint32_t {
    kNone,
    kLoseOdd,
    kNeverEnd,
    kForgetDone,
    kEndTwice,
    kBadDestination,
    kNoQuota,
    kLeaveEarly,
    kMultiply,
    kSendAfterEnd,
    kLargeBody,
    kOutsidePacket,
    kDoneTwice,
};

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        const uint32_t mistake = command.a0;
        km::Messages messages(compute, command);
        uint32_t message[16] = {};
        for (uint32_t id = 0; messages.seeding() && messages.rank() == 0 && id < command.a1; ++id) {
            message[1] = id;
            const uint32_t to =
                mistake == kBadDestination ? messages.count() : id % messages.count();
            if (mistake == kLargeBody) {
                messages.send(to, message, km::Body{0x20000, 64});
            } else if (mistake == kNoQuota) {
                messages.send_or_give_up(to, message);
            } else {
                messages.send(to, message);
            }
        }
        if (mistake == kLeaveEarly && messages.rank() == 1) {
            return;
        }
        while (const km::Packet packet = messages.next()) {
            for (uint32_t index = 0; index < packet.count + (mistake == kOutsidePacket ? 1 : 0);
                 ++index) {
                message[1] = packet[index][1];
                if (mistake == kNeverEnd) {
                    messages.forward((messages.rank() + 1) % messages.count(), message);
                } else if (mistake == kMultiply) {
                    messages.forward(0, message);
                    messages.forward(0, message);
                } else if (mistake != kLoseOdd || message[1] % 2 == 0) {
                    messages.consume();
                }
                if (mistake == kEndTwice) {
                    messages.consume();  // ends it again
                }
            }
            for (uint32_t left = mistake == kForgetDone  ? 0
                                 : mistake == kDoneTwice ? 2
                                                         : 1;
                 left != 0; --left) {
                messages.done(packet);
            }
        }
        if (mistake == kSendAfterEnd && messages.rank() == 0) {
            messages.send(0, message);
        }
    });
}
