#include "bench.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const auto output = TensorAccessor(TensorAccessorArgs<0>(), command.a5);
        const uint32_t buffer = buffers_of(command).out;
        if (!writer.wait_front(buffer, kPages)) {
            return false;
        }
        noc_async_write(get_read_ptr(buffer), output.get_noc_addr(2),
                        kPages * get_tile_size(buffer));
        noc_async_write_barrier();
        cb_pop_front(buffer, kPages);
        return true;
    });
}
