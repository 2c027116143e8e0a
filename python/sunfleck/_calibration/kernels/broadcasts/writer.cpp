#include "broadcast.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        km::Broadcast column(writer, command, 0);
        if (!column.ok() || !column.included()) {
            return column.ok();
        }
        const uint32_t first = get_absolute_logical_x() * command.a3 * column.pages();
        if (!spread(column, command.a1, first, command.a3) || !writer.wait_front(kSum, 1)) {
            return false;
        }
        const auto sums = TensorAccessor(TensorAccessorArgs<0>(), command.a2);
        noc_async_write_page(writer.me(), sums, get_read_ptr(kSum));
        noc_async_write_barrier();
        cb_pop_front(kSum, 1);
        return true;
    });
}
