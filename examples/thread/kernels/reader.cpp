// Counts the values of this core's row that are below a bound, and writes the count into a line of
// the thread's region. Arguments: a0 the values, a1 the bound, a2 and a3 the region's bank and
// address.
#include "komorebi/device/km_ask.hpp"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const km::Tensor<0> values(command.a0);
        const uint32_t page = get_write_ptr(0);
        km::read_pages(reader, command, values, reader.me(), 1, page);
        noc_async_read_barrier();
        uint32_t below = 0;
        for (uint32_t index = 0; index < values.page_bytes() / 4; ++index) {
            below += km::l1(page)[index] < command.a1 ? 1 : 0;
        }
        km::l1(page)[0] = below;
        noc_async_write(
            page, get_noc_addr_from_bank_id<true>(command.a2, command.a3 + 64 * reader.me()), 64);
        noc_async_write_barrier();
    });
}
