// One message goes back and forth between two ranks, a0 times.
#include "komorebi/device/km_messages.hpp"

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        km::Messages messages(compute, command);
        uint32_t message[16] = {0, command.a0};
        if (messages.seeding() && messages.rank() == 0) {
            messages.send(1, message);
        }
        while (const km::Packet packet = messages.next()) {
            message[1] = packet[0][1] - 1;
            message[1] != 0 ? messages.forward(1 - messages.rank(), message) : messages.consume();
            messages.done(packet);
        }
    });
}
