// Rank 0 sends one message to each other rank, which leaves the time of its arrival at a0.
#include "komorebi/device/km_messages.hpp"

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        km::Messages messages(compute, command);
        const uint32_t message[16] = {};
        for (uint32_t rank = 1; messages.rank() == 0 && rank < messages.count(); ++rank) {
            messages.send(rank, message);
        }
        while (const km::Packet packet = messages.next()) {
            UNPACK(*km::l1(command.a0) = km::wall());
            messages.consume();
            messages.done(packet);
        }
    });
}
