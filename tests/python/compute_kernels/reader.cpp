#include "bench.h"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const auto input = TensorAccessor(TensorAccessorArgs<0>(), command.a5);
        const Buffers cb = buffers_of(command);
        uint32_t page = 0;
        for (uint32_t operand = 0; operand < 2; ++operand) {
            const uint32_t buffer = operand == 0 ? cb.a : cb.b;
            cb_reserve_back(buffer, kPages);
            noc_async_read(input.get_noc_addr(page++), get_write_ptr(buffer),
                           kPages * get_tile_size(buffer));
            noc_async_read_barrier();
            cb_push_back(buffer, kPages);
        }
    });
}
