// Handler 1 sends a0 packets to the rank a1 further on, with a count after every 64. The kernels'
// own calls wait for each far write, so this goes below them.
#include "komorebi/device/km_port.hpp"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const uint32_t page = get_write_ptr(0);
        const uint64_t there = km::detail::rank_address(reader.me() + command.a1, page);
        for (uint32_t packet = 1; packet <= command.a0; ++packet) {
            noc_async_write(page, there, km::detail::kLargestFarPage);
            if (packet % 64 == 0) {
                noc_inline_dw_write(there + km::detail::kLargestFarPage, packet);
            }
        }
        noc_async_write_barrier();
    });
}
