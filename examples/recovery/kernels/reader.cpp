// Hands the writer a0 pages, which hold 1, 2, 3 and so on.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        for (uint32_t page = 1; page <= command.a0 && reader.reserve(0, 1); ++page) {
            *km::l1(get_write_ptr(0)) = page;
            cb_push_back(0, 1);
        }
    });
}
