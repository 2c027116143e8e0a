// Handler 1 counts to a0. Handler 2 writes a0 tiles to the tensor at a2, one at a time.
#include "komorebi/device/km_worker.hpp"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const uint32_t count = command.a0;
        if (km::handler(command) == 1) {
            for (volatile uint32_t turn = 0; turn < count; turn = turn + 1) {
            }
            return true;
        }
        const TensorAccessor target(TensorAccessorArgs<0>(), command.a2);
        for (uint32_t tile = 0; tile < count; ++tile) {
            if (!writer.wait_front(0, 1)) {
                return false;
            }
            noc_async_write_page(tile, target, get_read_ptr(0));
            noc_async_write_barrier();
            cb_pop_front(0, 1);
        }
        return true;
    });
}
