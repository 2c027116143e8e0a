// Handler 1 makes a0 calls on its port, and leaves the cycles that they took at a1.
#include "komorebi/device/km_x280.hpp"

void kernel_main() {
    km::Reader reader;
    km::X280Port port(reader);
    reader.run([&](const km_command_t& command) {
        if (km::handler(command) == 1) {
            km::X280Msg answer;
            port.call(0, 0, 0, answer);
            const uint32_t began = km::wall();
            for (uint32_t turn = 0; turn < command.a0; ++turn) {
                port.call(turn, 0, 0, answer);
            }
            *km::l1(command.a1) = km::wall() - began;
        }
    });
}
