// The result word is the most Collatz steps that any of the a1 numbers from a0 on takes to reach 1.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        uint32_t most = 0;
        for (uint32_t start = command.a0; start < command.a0 + command.a1; ++start) {
            uint32_t steps = 0;
            for (uint32_t number = start; number > 1; ++steps) {
                number = number % 2 == 0 ? number / 2 : 3 * number + 1;
            }
            most = steps > most ? steps : most;
        }
        writer.result(most);
        return true;
    });
}
