// Adds up a1 pages. With a2 it uses tt-metal's own wait, which no deadline can end.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        uint32_t sum = 0;
        for (uint32_t page = 0; page < command.a1; ++page) {
            if (command.a2 != 0) {
                cb_wait_front(0, 1);
            } else if (!writer.wait_front(0, 1)) {
                return false;
            }
            sum += *km::l1(get_read_ptr(0));
            cb_pop_front(0, 1);
        }
        writer.result(sum);
        return true;
    });
}
