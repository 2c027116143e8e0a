// Handler 2 reads a0 tiles of the tensor at a1, one at a time.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Reader reader;
    reader.run([&](const km_command_t& command) {
        const TensorAccessor source(TensorAccessorArgs<0>(), command.a1);
        for (uint32_t tile = 0; km::handler(command) == 2 && tile < command.a0; ++tile) {
            if (!reader.reserve(0, 1)) {
                return;
            }
            noc_async_read_page(tile, source, get_write_ptr(0));
            noc_async_read_barrier();
            cb_push_back(0, 1);
        }
    });
}
