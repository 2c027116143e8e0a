// Handler 1 loads overlay a0, and leaves the cycles that this took at a1.
#include "komorebi/device/km_overlay.hpp"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        km::Overlay overlay(reader, command.a0);
        const uint32_t began = km::wall();
        overlay.load();
        *km::l1(command.a1) = km::wall() - began;
    });
}
