// Takes each sum from L1 to DRAM.
#include "share.h"

void kernel_main() {
    km::Writer writer;
    writer.run([&](const km_command_t& command) {
        const TensorAccessor sum(TensorAccessorArgs<0>(), command.a2);
        const auto [first, tiles] = share_of(command, writer.me());
        for (uint32_t tile = first; tile < first + tiles; ++tile) {
            if (!writer.wait_front(kSum, 1)) {
                return false;
            }
            noc_async_write_page(tile, sum, get_read_ptr(kSum));
            noc_async_write_barrier();
            cb_pop_front(kSum, 1);
        }
        return true;
    });
}
